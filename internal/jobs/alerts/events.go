package alerts

import (
	"cmp"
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
	if key != nil {
		keyID, keyName = key.ID, key.Name
	}
	description, allowance := describeQuota(&quota, keyName), cmp.Or(quota.Included, quota.Limit)
	for _, threshold := range thresholds {
		level := (allowance*threshold + 99) / 100
		if allowance == 0 || quota.Used < level {
			continue
		}
		topic := fmt.Sprintf("quota %s %s %d %d", model.Fold(quota.Rule), quota.Window, keyID, threshold)
		if quota.Included > 0 || quota.Label != "" { // Other quotas keep the topic that version 0.1.0 writes.
			topic += fmt.Sprintf(" %t %s", quota.Included > 0, quota.Label)
		}
		crossing := quota
		crossing.Threshold = threshold
		summary := fmt.Sprintf("Reached %d%% of %s", threshold, description)
		if threshold == 100 {
			summary = "Used up " + description
		}
		candidates = append(candidates, model.EventCandidate{
			Event:     model.Event{Type: model.QuotaCrossed, At: now, Data: model.EventData{Key: keyName, Summary: summary, Quota: &crossing}},
			AccountID: accountID, Topic: topic, MailTopic: "quota " + quota.Rule + " " + quota.Label + " " + keyName,
			Since: quota.ResetsAt.Add(-clockTolerance), Until: quota.ResetsAt, Level: quota.Used, MinLevel: level,
		})
	}
	return candidates
}

func describeQuota(quota *model.Crossing, keyName string) string {
	switch quota.Rule {
	case model.BudgetRule:
		return "the budget of the key " + keyName
	case model.SpendBudgetRule:
		return "the spend budget of the key " + keyName
	}
	what := "the " + quota.Rule + " quota"
	if quota.Included > 0 {
		what = "the included amount of " + what
	}
	if quota.Label != "" {
		what += " for " + quota.Label
	}
	if keyName != "" {
		what += " of the key " + keyName
	}
	return what
}

// balanceEvent returns a candidate event for a balance. Each type of event is raised at most once between two credits.
func balanceEvent(eventType model.EventType, summary string, balance model.Balance, accountID int64, now time.Time) model.EventCandidate {
	const day = 24 * time.Hour // Extending an event once a day is enough to keep it from expiring.
	return model.EventCandidate{
		Event:     model.Event{Type: eventType, At: now, Data: model.EventData{Summary: summary, Balance: &balance}},
		AccountID: accountID, Topic: fmt.Sprint(eventType, " ", balance.Credits), MailTopic: "balance", Until: now.Truncate(day).Add(day),
	}
}

// RefusalsEvent returns the candidate event for a key whose 429 rate is high.
func RefusalsEvent(high model.HighRefusals, key *model.Key, now time.Time) model.EventCandidate {
	summary := fmt.Sprintf("The key %s keeps being rate limited", key.Name)
	return model.EventCandidate{
		Event:     model.Event{Type: model.RefusalsHigh, At: now, Data: model.EventData{Key: key.Name, Summary: summary, Refusals: &high}},
		AccountID: key.AccountID, Topic: fmt.Sprint("refusals ", key.ID), Since: high.Start.Add(-refusalCooldown), Until: high.End,
	}
}
