package describe

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// maxNetworkChanges is the most changes of networks that one write lists one by one.
const maxNetworkChanges = 100

// SummarizeNetworks turns many changes of networks into one, which names only the first few. Otherwise a
// public list of blocks would bury the rest of the audit log.
func SummarizeNetworks(changes []model.Change) []model.Change {
	if len(changes) <= maxNetworkChanges {
		return changes
	}
	byVerb := map[string][]string{}
	for i := range changes {
		verb, _, _ := strings.Cut(Change(&changes[i], time.Time{}).Text, " ")
		byVerb[verb] = append(byVerb[verb], changes[i].Name)
	}
	summary := model.Change{Action: model.Update, Kind: model.KindNetworkList, Name: model.FormatAmount(int64(len(changes))) + " entries"}
	for _, verb := range slices.Sorted(maps.Keys(byVerb)) {
		summary.Fields = append(summary.Fields, model.FieldChange{Field: verb, To: strings.Join(abbreviate(byVerb[verb]), ", ")})
	}
	return []model.Change{summary}
}
