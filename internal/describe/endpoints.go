package describe

import (
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// maxListedPatterns keeps the import of a large API readable.
const maxListedPatterns = 20

// Endpoints describes how the setting "endpoints" changed: its length, the first patterns that were
// added and removed, and whether the others changed places. It returns nil if the lists are equal.
// Neither list may have duplicates.
func Endpoints(before, after []string) (fields []model.FieldChange) {
	if len(before) != len(after) {
		fields = append(fields, model.FieldChange{Field: "patterns", From: formatLength(before), To: formatLength(after)})
	}
	keptAfter, added := partition(after, before)
	keptBefore, removed := partition(before, after)
	for _, text := range abbreviate(added) {
		fields = append(fields, model.FieldChange{Field: "added", To: text})
	}
	for _, text := range abbreviate(removed) {
		fields = append(fields, model.FieldChange{Field: "removed", From: text})
	}
	for i := range keptAfter {
		if keptAfter[i] != keptBefore[i] {
			return append(fields, model.FieldChange{
				Field: "order",
				From:  keptBefore[i] + " before " + keptAfter[i],
				To:    keptAfter[i] + " before " + keptBefore[i],
			})
		}
	}
	return fields
}

// partition splits a list into the items that others has too, and the rest.
func partition(list, others []string) (shared, rest []string) {
	inOthers := make(map[string]bool, len(others))
	for _, item := range others {
		inOthers[item] = true
	}
	for _, item := range list {
		if inOthers[item] {
			shared = append(shared, item)
		} else {
			rest = append(rest, item)
		}
	}
	return shared, rest
}

func abbreviate(patterns []string) []string {
	if len(patterns) <= maxListedPatterns {
		return patterns
	}
	return append(slices.Clone(patterns[:maxListedPatterns]), formatLength(patterns[maxListedPatterns:])+" more")
}

func formatLength(patterns []string) string {
	return model.FormatAmount(int64(len(patterns)))
}
