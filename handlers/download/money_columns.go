package download

import (
	"maps"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// moneyColumns are the columns for prices, balances and overage. A file has only those that one of its lines needs.
type moneyColumns struct {
	hasMoney bool
	// overages are the folded names of the quotas with an included amount, sorted.
	overages []string
}

func moneyColumnsOf(lines []model.BillingLine) (c moneyColumns) {
	overages := map[string]bool{}
	for _, line := range lines {
		c.hasMoney = c.hasMoney || line.Currency != ""
		for _, quota := range line.Quotas {
			if quota.Included != nil {
				overages[model.Fold(quota.Rule)] = true
			}
		}
	}
	c.overages = slices.Sorted(maps.Keys(overages))
	return c
}

func (c moneyColumns) header() (names []string) {
	if c.hasMoney {
		names = []string{"currency", "spend", "credited", "drawn", "balance"}
	}
	for _, quota := range c.overages {
		names = append(names, escapeFormula(quota+"_included"), escapeFormula(quota+"_overage"))
	}
	return names
}

func (c moneyColumns) cells(line *model.BillingLine) (cells []string) {
	if c.hasMoney {
		balance := make([]string, 3)
		if line.LineBalance != nil {
			balance = []string{number(line.Credited), number(line.Drawn), number(line.Balance)}
		}
		cells = append([]string{string(line.Currency), optionalNumber(line.Spend)}, balance...)
	}
	overages := make([]string, 2*len(c.overages))
	for _, quota := range line.Quotas {
		if i, hasColumn := slices.BinarySearch(c.overages, model.Fold(quota.Rule)); hasColumn {
			overages[2*i], overages[2*i+1] = optionalNumber(quota.Included), optionalNumber(quota.Overage)
		}
	}
	return append(cells, overages...)
}

func optionalNumber(n *int64) string {
	if n == nil {
		return ""
	}
	return number(*n)
}
