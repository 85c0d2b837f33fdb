package model

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/currency"

	"github.com/quotaline/quotaline/limiter"
)

// Currency is an ISO 4217 code. Money is held in whole millionths of it.
type Currency string

const (
	// DefaultCurrency is the currency of a new installation.
	DefaultCurrency Currency = "USD"
	// AnyCurrency reads money in every currency, to validate input before the setting is known.
	AnyCurrency Currency = ""

	million = 1_000_000
)

// ParseCurrency parses a code such as "eur".
func ParseCurrency(text string) (Currency, error) {
	unit, err := currency.ParseISO(strings.TrimSpace(text))
	if err != nil || unit == currency.XXX {
		return "", fmt.Errorf("must be a currency's three-letter code, such as USD or EUR, not %.20q", text)
	}
	return Currency(unit.String()), nil
}

// symbols returns the currency's short and unambiguous symbols, such as "$" and "CA$".
func (c Currency) symbols() (narrow, full string) {
	unit, _ := currency.ParseISO(string(c))
	return fmt.Sprint(currency.NarrowSymbol(unit)), fmt.Sprint(currency.Symbol(unit))
}

// Format writes millionths exactly, as in "$500", "$2.50", "-$0.0001" or "2.50 CHF".
func (c Currency) Format(millionths int64) string {
	sign := ""
	if millionths < 0 {
		sign, millionths = "-", -millionths
	}
	number := FormatAmount(millionths / million)
	if fraction := millionths % million; fraction != 0 {
		digits := fmt.Sprintf("%06d", fraction)
		number += "." + digits[:2] + strings.TrimRight(digits[2:], "0")
	}
	if symbol, _ := c.symbols(); !strings.ContainsFunc(symbol, unicode.IsLetter) {
		return sign + symbol + number
	}
	return sign + number + " " + string(c)
}

// Text returns millionths as a config file or a form holds them.
func (c Currency) Text(millionths int64) AmountText {
	return AmountText(strings.ReplaceAll(c.Format(millionths), ",", "")) // A comma ends a value in YAML's braces.
}

// FromForm reads a form's field for money, in which a bare number is in whole units, since pages never show millionths.
func (c Currency) FromForm(text string) AmountText {
	text = strings.TrimSpace(text)
	if text != "" && !isMoney(text) {
		text += " " + string(c)
	}
	return AmountText(text)
}

var (
	// moneyParts splits text into a sign, a currency, another sign, a number and another currency.
	moneyParts   = regexp.MustCompile(`^([-−+]?)\s*([\p{Sc}\pL]{0,4})[\s\p{Zs}]*([-−]?)([\d.,](?:[\d.,_'’\p{Zs}]*\d)?)[\s\p{Zs}]*([\p{Sc}\pL]{0,4})$`)
	moneyNumber  = regexp.MustCompile(`^(\d{0,20}|[1-9]\d{0,2}([,_'’\p{Zs}]\d{3}){1,5})(\.\d{1,20})?$`)
	dotThousands = regexp.MustCompile(`^[1-9]\d{0,2}\.\d\d0$`)
	hasCents     = regexp.MustCompile(`\.\d\d\s*$`)
	notDecimal   = regexp.MustCompile(`[^\d.]`)
)

// isMoney reports whether the text is a number with a currency's symbol or code.
func isMoney(text string) bool {
	parts := moneyParts.FindStringSubmatch(strings.TrimSpace(text))
	isCurrency := func(marker string) bool {
		_, err := currency.ParseISO(marker)
		return err == nil || strings.ContainsFunc(marker, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
	}
	return parts != nil && (isCurrency(parts[2]) || isCurrency(parts[5]))
}

// ParseSigned reads money such as "$2.50" or "-2.50 USD", or a bare number of millionths.
func (c Currency) ParseSigned(amount AmountText) (int64, error) {
	text := strings.TrimSpace(string(amount))
	example := cmp.Or(c, DefaultCurrency).Format(2_500_000)
	if !isMoney(text) {
		return c.parseMillionths(text, example)
	}
	parts := moneyParts.FindStringSubmatch(text)
	sign, prefix, innerSign, number, suffix := parts[1], parts[2], parts[3], parts[4], parts[5]
	if err := cmp.Or(c.checkMarker(prefix, example), c.checkMarker(suffix, example)); err != nil {
		return 0, err
	}
	switch {
	case !moneyNumber.MatchString(number):
		return 0, fmt.Errorf("%q is ambiguous; write decimals after a dot, as in %s, and use commas only between thousands", text, example)
	case dotThousands.MatchString(number) && !strings.ContainsAny(text, "$£") && !strings.Contains(strings.ToUpper(text), "USD"):
		return 0, fmt.Errorf("the dot in %q could be a decimal point or separate thousands; leave out the dot or the last 0", text)
	}
	value, _ := new(big.Rat).SetString("0" + notDecimal.ReplaceAllString(number, ""))
	if innerSign != "" || (sign != "" && sign != "+") {
		value.Neg(value)
	}
	value.Mul(value, big.NewRat(million, 1))
	switch {
	case !value.IsInt():
		return 0, errors.New("has more than 6 decimals; money is counted in millionths")
	case !value.Num().IsInt64():
		return 0, errors.New("is far too large")
	}
	return value.Num().Int64(), nil
}

// parseMillionths reads a number that has no currency symbol or code.
func (c Currency) parseMillionths(text, example string) (int64, error) {
	millionths, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		millionths, err = ParseAmount(text)
	}
	switch {
	case text == "":
		return 0, err
	case err == nil && !strings.Contains(text, "."): // "20.00" is surely not meant as 20 millionths.
		return millionths, nil
	case strings.HasSuffix(text, " "+string(c)): // [Currency.FromForm] added the code, and forms never take millionths.
		return millionths, fmt.Errorf("must be money such as %s", example)
	}
	return millionths, fmt.Errorf("must be money such as %s, or a whole number of millionths", example)
}

// checkMarker returns an error for the symbol or code of another currency.
func (c Currency) checkMarker(marker, example string) error {
	if marker == "" || c == AnyCurrency {
		return nil
	}
	if narrow, full := c.symbols(); marker == narrow || strings.EqualFold(marker, full) || strings.EqualFold(marker, string(c)) {
		return nil
	}
	return fmt.Errorf(`is in %s, but the setting "currency" is %s; write it as in %s`, marker, c, example)
}

// Parse is like [Currency.ParseSigned], for a limit or a price.
func (c Currency) Parse(amount AmountText) (int64, error) {
	millionths, err := c.ParseSigned(amount)
	if err == nil && checkAmount(millionths) != nil {
		c = cmp.Or(c, DefaultCurrency)
		return 0, fmt.Errorf("must be from %s to %s", c.Format(0), c.Format(limiter.MaxAmount))
	}
	return millionths, err
}

// ParseUnit reads an amount of what a rule counts. Only [limiter.UnitSpend] can be written as money.
func (c Currency) ParseUnit(counts string, amount AmountText) (int64, error) {
	count, err := ParseAmount(string(amount))
	switch {
	case counts == limiter.UnitSpend && (err != nil || hasCents.MatchString(string(amount))):
		return c.Parse(amount)
	case isMoney(string(amount)):
		return 0, errors.New(`is money, which needs a rule with "counts: spend"`)
	}
	return count, err
}

// parseOptional returns nil for an amount that is left out.
func parseOptional(amount AmountText, parse func(AmountText) (int64, error)) (*int64, error) {
	if strings.TrimSpace(string(amount)) == "" {
		return nil, nil //nolint:nilnil // An optional amount may be absent.
	}
	value, err := parse(amount)
	return &value, err
}
