package usage

import (
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// admit reports whether name is one of the first limit names that were offered, which it adds to kept.
func admit[Name comparable](kept *[]Name, name Name, limit int) bool {
	if slices.Contains(*kept, name) {
		return true
	}
	if len(*kept) >= limit {
		return false
	}
	*kept = append(*kept, name)
	return true
}

func ownerDay(scope model.Scope, day int64) postgres.OwnerDay {
	return postgres.OwnerDay{AccountID: scope.AccountID, Plan: scope.Plan, Day: day}
}

// nameLimiter applies the daily bounds on endpoints, units and labels to what one instance has seen. The
// fold applies them to the fleet, so this only bounds memory, and can do with a short hash of each name.
type nameLimiter struct {
	seed maphash.Seed
	days map[postgres.OwnerDay]*nameHashes
	// nextSweep is when to drop the days that are over.
	nextSweep time.Time

	labels      labelLimiter
	checkLabels []model.Label // working memory
}

type nameHashes struct {
	endpoints, units []uint32
	labels           postgres.KeptLabels
}

func newNameLimiter() nameLimiter {
	seed := maphash.MakeSeed()
	hash := func(text []byte) uint32 { return uint32(maphash.Bytes(seed, text)) }
	return nameLimiter{seed: seed, days: map[postgres.OwnerDay]*nameHashes{}, labels: labelLimiter{hash: hash}}
}

// limit returns a decision's endpoint, and appends its units to the given ones. Names beyond the
// bounds become [model.Other].
func (n *nameLimiter) limit(d *Decision, units []unitAmount) (endpoint string, _ []unitAmount) {
	if d.Endpoint == "" && len(d.Units) == 0 {
		return "", units
	}
	hashes := n.hashesOf(d)
	endpoint = d.Endpoint
	if endpoint != "" && !admit(&hashes.endpoints, n.hash(endpoint), model.MaxEndpointsPerDay) {
		endpoint = model.Other
	}
	for unit, amount := range d.Units {
		if amount == 0 || !d.isAllowed() {
			continue
		}
		added := unitAmount{Unit: unit, Metered: d.isMetered(unit), Amount: amount}
		if !added.isBilled() && !admit(&hashes.units, n.hash(unit), model.MaxUnitsPerDay) {
			added.Unit = model.Other
		}
		units = append(units, added)
	}
	return endpoint, units
}

// limitLabels is [labelLimiter.limit] for a decision.
func (n *nameLimiter) limitLabels(d *Decision, use func(set []byte, isSplit bool)) {
	n.checkLabels = n.checkLabels[:0]
	for name, value := range d.Labels {
		n.checkLabels = append(n.checkLabels, model.Label{Name: name, Value: value})
	}
	n.labels.limit(&n.hashesOf(d).labels, n.checkLabels, use)
}

func (n *nameLimiter) hash(name string) uint32 {
	return uint32(maphash.String(n.seed, name))
}

func (n *nameLimiter) hashesOf(d *Decision) *nameHashes {
	day := ownerDay(d.Scope, d.Periods.Day.Start.Unix())
	if hashes := n.days[day]; hashes != nil {
		return hashes
	}
	if d.At.After(n.nextSweep) {
		const longestDay = 26 * time.Hour
		oldest := d.At.Add(-longestDay).Unix()
		maps.DeleteFunc(n.days, func(day postgres.OwnerDay, _ *nameHashes) bool { return day.Day < oldest })
		n.nextSweep = d.At.Add(time.Hour)
	}
	n.days[day] = new(nameHashes)
	return n.days[day]
}
