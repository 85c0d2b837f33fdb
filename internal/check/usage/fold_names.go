package usage

import (
	"context"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// limitNames applies each day's bounds on endpoints, units and labels to the fleet's rows.
func (f *fold) limitNames(ctx context.Context) error {
	kept, err := f.tx.KeptNames(ctx, f.daysWithNames())
	if err != nil {
		return err
	}
	names := fleetNames{kept: kept, changed: map[postgres.OwnerDay]*postgres.KeptNames{}, labels: labelLimiter{hash: crc32.ChecksumIEEE}}
	for i := range f.endpoints.rows {
		r := &f.endpoints.rows[i]
		names.limitDetails(&r.Key, r.Sum.Units)
	}
	for _, r := range f.minutes.rows {
		names.limitUnits(ownerDay(r.Key.Scope, r.Key.Day), r.Sum.Units)
	}
	var labelled table[labelKey]
	for _, r := range f.labels.rows {
		names.limitDetails(&r.Key.Details, r.Sum.Units)
		if isWhole := names.limitLabels(&r, &labelled); !isWhole && !r.Key.IsSplit {
			f.endpoints.rows = append(f.endpoints.rows, row[endpointKey]{Key: r.Key.Details, Sum: r.Sum})
		}
	}
	f.labels = labelled
	return f.tx.SaveKeptNames(ctx, names.changed)
}

func (f *fold) daysWithNames() []postgres.OwnerDay {
	days := map[postgres.OwnerDay]bool{}
	for _, r := range f.endpoints.rows {
		if r.Key.Endpoint != "" || len(r.Sum.Units) > 0 {
			days[ownerDay(r.Key.Scope, r.Key.Day)] = true
		}
	}
	for _, r := range f.minutes.rows {
		if len(r.Sum.Units) > 0 {
			days[ownerDay(r.Key.Scope, r.Key.Day)] = true
		}
	}
	for _, r := range f.labels.rows {
		days[ownerDay(r.Key.Details.Scope, r.Key.Details.Day)] = true
	}
	return slices.Collect(maps.Keys(days))
}

// fleetNames holds the names that the days of a fold keep, and notes the days that gain one.
type fleetNames struct {
	kept, changed map[postgres.OwnerDay]*postgres.KeptNames
	labels        labelLimiter
}

func (n *fleetNames) limitDetails(key *endpointKey, units []unitAmount) {
	day := ownerDay(key.Scope, key.Day)
	if key.Endpoint != "" {
		n.limit(day, &key.Endpoint, &n.kept[day].Endpoints, model.MaxEndpointsPerDay)
	}
	n.limitUnits(day, units)
}

func (n *fleetNames) limitUnits(day postgres.OwnerDay, units []unitAmount) {
	for i := range units {
		if !units[i].isBilled() {
			n.limit(day, &units[i].Unit, &n.kept[day].Units, model.MaxUnitsPerDay)
		}
	}
}

// limit renames a name beyond the bound to [model.Other].
func (n *fleetNames) limit(day postgres.OwnerDay, name *string, names *[]string, limit int) {
	count := len(*names)
	if *name != model.Other && !admit(names, *name, limit) {
		*name = model.Other
	}
	if len(*names) > count {
		n.changed[day] = n.kept[day]
	}
}

// limitLabels adds a row to a table, under the labels that its day keeps. It reports whether the row
// stays one, and is neither split nor left out.
func (n *fleetNames) limitLabels(r *row[labelKey], to *table[labelKey]) (isWhole bool) {
	day, admitted := ownerDay(r.Key.Details.Scope, r.Key.Details.Day), n.labels.admitted
	n.labels.limit(&n.kept[day].Labels, slices.Collect(r.Key.Labels.All()), func(set []byte, isSplit bool) {
		key := r.Key
		key.Labels, key.IsSplit = model.LabelSet(set), key.IsSplit || isSplit
		to.add(key, &r.Sum)
		isWhole = !isSplit
	})
	if n.labels.admitted > admitted {
		n.changed[day] = n.kept[day]
	}
	return isWhole
}
