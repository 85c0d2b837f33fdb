package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/quotaline/quotaline/limiter"
)

var (
	errInvalidAmount = errors.New("must be a whole number from 0 to 1,000,000,000,000")

	groupedDigits = regexp.MustCompile(`^\+?[1-9]\d{0,2}(([,_'’ \x{a0}\x{202f}]\d{3})+|(\.\d{3}){2,}|(,\d\d)+,\d{3})$`)
	ambiguousDot  = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	plainNumber   = regexp.MustCompile(`^\+?\d{1,20}(\.\d{1,20})?(e\+?\d\d?)?$`)
	notDigits     = regexp.MustCompile(`\D`)
)

// ParseAmount parses a whole number such as "10,000", "10 000", "10_000" or "1e4". It rejects "10.000",
// in which the dot could be a decimal point or a thousands separator.
func ParseAmount(text string) (int64, error) {
	text = Fold(strings.TrimSpace(text))
	switch {
	case text == "":
		return 0, errors.New("is required")
	case ambiguousDot.MatchString(text):
		return 0, fmt.Errorf("%s could be a decimal or have a thousands separator; write digits only", text)
	case groupedDigits.MatchString(text):
		text = notDigits.ReplaceAllString(text, "")
	}
	if !plainNumber.MatchString(text) {
		return 0, errInvalidAmount
	}
	number, _ := new(big.Rat).SetString(text)
	if !number.IsInt() || !number.Num().IsInt64() {
		return 0, errInvalidAmount
	}
	return number.Num().Int64(), checkAmount(number.Num().Int64())
}

// FormatAmount writes 10000 as "10,000".
func FormatAmount(amount int64) string {
	return humanize.Comma(amount)
}

func checkAmount(amount int64) error {
	if amount < 0 || amount > limiter.MaxAmount {
		return errInvalidAmount
	}
	return nil
}

func checkOptionalAmount(amount *int64) error {
	if amount == nil {
		return nil
	}
	return checkAmount(*amount)
}

// FormatOptionalAmount is like [FormatAmount], but returns "" for nil.
func FormatOptionalAmount(amount *int64) string {
	if amount == nil {
		return ""
	}
	return FormatAmount(*amount)
}

// AmountText is an amount as input gives it: a whole number or, where the field allows it, money such
// as "$2.50". Which of them is right depends on the rule and the currency, so it is parsed later.
type AmountText string

// AmountTextOf returns a whole number as input would give it.
func AmountTextOf(amount int64) AmountText {
	return AmountText(strconv.FormatInt(amount, 10))
}

// UnmarshalJSON implements [json.Unmarshaler]. It takes a string or a number.
func (a *AmountText) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*string)(a)) != nil {
		*a = AmountText(text)
	}
	return nil
}

// MarshalJSON implements [json.Marshaler]. It writes a whole number without quotes.
func (a AmountText) MarshalJSON() ([]byte, error) {
	if amount, err := strconv.ParseInt(string(a), 10, 64); err == nil {
		return json.Marshal(amount)
	}
	return json.Marshal(string(a))
}
