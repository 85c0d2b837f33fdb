package alerts

import (
	"fmt"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

const (
	// clockTolerance is how far instances may disagree on when a period ends.
	clockTolerance = 5 * time.Minute
	// refusalCooldown is how long a key's 429 rate must stay low before it can raise another event.
	refusalCooldown = time.Hour
)

// QuotaEvents returns a candidate event for each threshold that a quota has reached. The key is nil
// unless the quota counts per key. A threshold raises one event per period, and raises another only
// if a higher limit has put the usage back below the threshold.
func QuotaEvents(quota model.Crossing, thresholds []int64, accountID int64, key *model.Key, now time.Time) (candidates []model.EventCandidate) {
	var keyID int64
	var keyName string
	what := "the quota " + quota.Rule
	if key != nil {
		keyID, keyName = key.ID, key.Name
		what += " of the key " + key.Name
	}
	if quota.Rule == model.BudgetRule {
		what = "the budget of the key " + keyName
	}
	for _, threshold := range thresholds {
		level := (quota.Limit*threshold + 99) / 100
		if quota.Limit == 0 || quota.Used < level {
			continue
		}
		crossing := quota
		crossing.Threshold = threshold
		summary := fmt.Sprintf("Reached %d%% of %s", threshold, what)
		if threshold == 100 {
			summary = "Used up " + what
		}
		candidates = append(candidates, model.EventCandidate{
			Event:     model.Event{Type: model.QuotaCrossed, At: now, Data: model.EventData{Key: keyName, Summary: summary, Quota: &crossing}},
			AccountID: accountID, Topic: fmt.Sprintf("quota %s %s %d %d", model.Fold(quota.Rule), quota.Window, keyID, threshold),
			Since: quota.ResetsAt.Add(-clockTolerance), Until: quota.ResetsAt, Level: quota.Used, MinLevel: level,
		})
	}
	return candidates
}

// RefusalsEvent returns the candidate event for a key whose 429 rate is high.
func RefusalsEvent(high model.HighRefusals, key *model.Key, now time.Time) model.EventCandidate {
	summary := fmt.Sprintf("The key %s keeps being refused", key.Name)
	return model.EventCandidate{
		Event:     model.Event{Type: model.RefusalsHigh, At: now, Data: model.EventData{Key: key.Name, Summary: summary, Refusals: &high}},
		AccountID: key.AccountID, Topic: fmt.Sprint("refusals ", key.ID), Since: high.Start.Add(-refusalCooldown), Until: high.End,
	}
}
