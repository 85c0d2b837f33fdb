package model_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

func TestMoneyAsPeopleWriteIt(t *testing.T) {
	t.Parallel()
	for currency, amounts := range map[model.Currency]map[model.AmountText]int64{
		"USD": {
			"$2.50": 2_500_000, "2.50 USD": 2_500_000, " usd 2.5 ": 2_500_000, "US$2.50": 2_500_000, "$ 2.50 USD": 2_500_000, "2.5$": 2_500_000,
			"$1,000.25": 1_000_250_000, "$1 000": 1_000_000_000, "$.04": 40_000, "$0.000001": 1, "$1.250": 1_250_000, "$3.0000000": 3_000_000,
			"-$5": -5_000_000, "$-5": -5_000_000, "−5 USD": -5_000_000, "+$5": 5_000_000, "100": 100, "-100": -100, "1e6": 1_000_000, "1,000": 1000,
		},
		"EUR": {"€2.50": 2_500_000, "2.50\u00a0€": 2_500_000, "1.125 eur": 1_125_000},
		"SEK": {"5 SEK": 5_000_000},
	} {
		for text, want := range amounts {
			got, err := currency.ParseSigned(text)
			require.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
	}
}

func TestBadMoneyNamesTheFix(t *testing.T) {
	t.Parallel()
	for currency, amounts := range map[model.Currency]map[model.AmountText]string{
		"USD": {
			"$1,5": "write decimals after a dot, as in $2.50", "$1.000,50": "is ambiguous", "$1.2.3": "is ambiguous", "$.": "is ambiguous",
			"€5": `is in €, but the setting "currency" is USD`, "5 EUR": "is in EUR", "$5 CAD": "is in CAD", "5¢": "is in ¢",
			"2.50": "must be money such as $2.50, or a whole number of millionths", "20.00": "must be money", "five dollars": "must be money", "$5k": "is in k",
			"$0.0000001": "more than 6 decimals", "$1,000,000.01": "must be from $0 to $1,000,000", "-$1": "must be from $0", "": "is required",
			"$99999999999999999999": "far too large",
		},
		"EUR": {"€1.000": "could be a decimal point or separate thousands", "2,50 €": "as in €2.50", "$5": "is in $"},
	} {
		for text, want := range amounts {
			_, err := currency.Parse(text)
			require.ErrorContains(t, err, want, text)
		}
	}
	_, err := model.DefaultCurrency.ParseUnit("tokens", "$5")
	require.ErrorContains(t, err, `needs a rule with "counts: spend"`)
	_, err = model.DefaultCurrency.ParseUnit("spend", "500.00")
	require.ErrorContains(t, err, "must be money")
}

func TestFormattedMoneyReadsBack(t *testing.T) {
	t.Parallel()
	for millionths, want := range map[int64]string{0: "$0", 100: "$0.0001", 2_500_000: "$2.50", -1_234_000_000: "-$1,234", 1_000_001: "$1.000001"} {
		assert.Equal(t, want, model.DefaultCurrency.Format(millionths))
	}
	assert.Equal(t, "2.50 CHF", model.Currency("CHF").Format(2_500_000))
	assert.Equal(t, model.AmountText("10 EUR"), model.Currency("EUR").FromForm(" 10"))

	random := rand.New(rand.NewPCG(1, 2))
	for _, currency := range []model.Currency{"USD", "EUR", "JPY", "CHF", "CAD", "KWD", "INR", "BRL", "SEK", "PLN", "XOF"} {
		for range 200 {
			scale := []int64{1, 1000, 10_000, 1_000_000}[random.IntN(4)]
			millionths := (random.Int64N(2*limiter.MaxGranted) - limiter.MaxGranted) >> random.IntN(40) / scale * scale
			for _, text := range []model.AmountText{model.AmountText(currency.Format(millionths)), currency.Text(millionths)} {
				got, err := currency.ParseSigned(text)
				require.NoError(t, err, text)
				assert.Equal(t, millionths, got, text)
			}
		}
	}
}
