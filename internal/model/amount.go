package model

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/quotaline/quotaline/limiter"
)

var (
	errAmount = errors.New("must be a whole number from 0 to 1,000,000,000,000")

	groupedDigits = regexp.MustCompile(`^\+?[1-9]\d{0,2}(([,_'’ \x{a0}\x{202f}]\d{3})+|(\.\d{3}){2,}|(,\d\d)+,\d{3})$`)
	pointOrGroup  = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	plainNumber   = regexp.MustCompile(`^\+?\d{1,20}(\.\d{1,20})?(e\+?\d\d?)?$`)
	notDigits     = regexp.MustCompile(`\D`)
)

// ParseAmount reads a whole number as people type it: "10,000", "10 000",
// "10_000" or "1e4". "10.000" is refused, since it means two things.
func ParseAmount(text string) (int64, error) {
	switch text = Fold(strings.TrimSpace(text)); {
	case text == "":
		return 0, errors.New("is required")
	case pointOrGroup.MatchString(text):
		return 0, fmt.Errorf("%s could be a decimal or have a thousands separator; write digits only", text)
	case groupedDigits.MatchString(text):
		text = notDigits.ReplaceAllString(text, "")
	}
	if !plainNumber.MatchString(text) {
		return 0, errAmount
	}
	number, _ := new(big.Rat).SetString(text)
	if !number.IsInt() || !number.Num().IsInt64() {
		return 0, errAmount
	}
	return number.Num().Int64(), checkAmount(number.Num().Int64())
}

// FormatAmount writes 10000 as "10,000".
func FormatAmount(amount int64) string {
	return humanize.Comma(amount)
}

func checkAmount(amount int64) error {
	if amount < 0 || amount > limiter.MaxAmount {
		return errAmount
	}
	return nil
}

func checkOptionalAmount(amount *int64) error {
	if amount == nil {
		return nil
	}
	return checkAmount(*amount)
}

// FormatOptionalAmount is [FormatAmount], and "" for nil.
func FormatOptionalAmount(amount *int64) string {
	if amount == nil {
		return ""
	}
	return FormatAmount(*amount)
}
