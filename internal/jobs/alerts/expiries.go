package alerts

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	// expiryNotice is how long before a key expires its event is raised.
	expiryNotice = 7 * 24 * time.Hour
	// minKeyLifetime excludes short-lived keys, whose expiry needs no warning.
	minKeyLifetime = 24 * time.Hour
)

// expiringKeys finds the keys that expire soon. It runs at most once a minute, because there may be many keys.
func (w *Watcher) expiringKeys(ctx context.Context, scan *postgres.EventScan, now time.Time) (candidates []model.EventCandidate, _ error) {
	minute := now.Truncate(time.Minute)
	if !w.AnnouncesExpiries || minute.Equal(w.lastExpiryScan) {
		return nil, nil
	}
	w.lastExpiryScan = minute
	keys, err := scan.ExpiringKeys(ctx, model.Period{Start: now, End: now.Add(expiryNotice)}, minKeyLifetime)
	for _, key := range keys {
		data := model.EventData{Key: key.Name, Summary: "The key " + key.Name + " is about to expire", ExpiresAt: key.ExpiresAt.UTC()}
		candidates = append(candidates, model.EventCandidate{
			Event:     model.Event{Type: model.KeyExpiring, At: now, Data: data},
			AccountID: key.AccountID, Topic: key.Topic, MailTopic: key.Topic, Until: key.ExpiresAt,
		})
	}
	return candidates, err
}
