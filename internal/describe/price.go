package describe

import (
	"maps"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// Price says what a check spends: "$0.01 each + $3 per million input tokens".
func Price(currency model.Currency, p *model.Price) string {
	var parts []string
	if p.Each != 0 {
		parts = append(parts, currency.Format(p.Each)+" each")
	}
	for _, unit := range slices.Sorted(maps.Keys(p.PerMillion)) {
		parts = append(parts, currency.Format(p.PerMillion[unit])+" per million "+Unit(unit))
	}
	if len(parts) == 0 {
		return "free"
	}
	return strings.Join(parts, " + ")
}

// PriceScope says which checks a price matches: "on POST /images when model is large".
func PriceScope(p *model.Price) string {
	var parts []string
	if p.Route != "" {
		parts = append(parts, "on "+p.Route)
	}
	if len(p.When) > 0 {
		parts = append(parts, Selector(p.When))
	}
	if len(parts) == 0 {
		return "by default"
	}
	return strings.Join(parts, " ")
}
