package ui_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/web/ui"
)

func TestMoneyDropsNoiseButNeverReadsAsZero(t *testing.T) {
	t.Parallel()
	for millionths, want := range map[int64]string{
		0: "$0", 1: "$0.000001", -1: "-$0.000001", 9_999: "$0.009999", 39_999: "$0.0399", 12_345_678: "$12.34", -12_345_678: "-$12.34", 1_200_000_000: "$1,200",
	} {
		assert.Equal(t, want, ui.Money("USD", millionths))
	}
}
