package usage

import (
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// labelLimiter applies a day's bounds to the labels of checks. Each instance has one that bounds its
// memory, and the fold has one for the fleet. It does not allocate for labels that the day already keeps.
type labelLimiter struct {
	hash func([]byte) uint32
	// admitted counts the names, values and combinations that have been added to any day.
	admitted int
	text     []byte // working memory
}

// limit passes the text of a [model.LabelSet] to use, which must not keep it. Values beyond the bound become
// [model.Other], and labels whose names are beyond it are left out. If the combination is beyond the
// bound, it passes each label alone and as split, so that every single label's breakdown stays true.
// It modifies labels.
func (l *labelLimiter) limit(kept *postgres.KeptLabels, labels []model.Label, use func(set []byte, isSplit bool)) {
	slices.SortFunc(labels, func(a, b model.Label) int { return strings.Compare(a.Name, b.Name) })
	limited := labels[:0]
	for _, label := range labels {
		if label.Value = l.limitValue(kept, label); label.Value != model.Unknown {
			limited = append(limited, label)
		}
	}
	switch set := l.encode(limited...); {
	case len(limited) == 0:
	case len(limited) == 1 || l.admit(&kept.Combinations, set, model.MaxLabelCombinationsPerDay):
		use(set, false)
	default:
		for _, label := range limited {
			use(l.encode(label), true)
		}
	}
}

// limitValue returns the value that a label counts as.
func (l *labelLimiter) limitValue(kept *postgres.KeptLabels, label model.Label) string {
	values := kept.Values[label.Name]
	if label.Value == model.Unknown || (values == nil && len(kept.Values) >= model.MaxLabelNamesPerDay) {
		return model.Unknown
	}
	if values == nil {
		if kept.Values == nil {
			kept.Values = map[string]*postgres.Hashes{}
		}
		values = &postgres.Hashes{}
		kept.Values[strings.Clone(label.Name)] = values // The name may be part of a large request.
		l.admitted++
	}
	if label.Value == model.Other || !l.admit(values, l.encode(label), model.MaxLabelValuesPerDay) {
		return model.Other
	}
	return label.Value
}

// admit reports whether text is one of the first limit texts that were offered, which it adds to kept.
func (l *labelLimiter) admit(kept *postgres.Hashes, text []byte, limit int) bool {
	hash := l.hash(text)
	i, known := slices.BinarySearch(*kept, hash)
	if known || len(*kept) >= limit {
		return known
	}
	*kept = slices.Insert(*kept, i, hash)
	l.admitted++
	return true
}

// encode returns the text of a [model.LabelSet], which is valid until the next call.
func (l *labelLimiter) encode(labels ...model.Label) []byte {
	l.text = l.text[:0]
	for _, label := range labels {
		l.text = label.AppendTo(l.text)
	}
	return l.text
}
