package report

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// Key is a key with its current status.
type Key struct {
	model.Key
	Status model.KeyStatus `json:"status" enum:"active,expired,revoked"`
	// LastUsedAt comes from the usage history, so it is as precise as that is.
	LastUsedAt time.Time `json:"last_used_at,omitzero" doc:"The minute of the latest check that was allowed or got 429; after a day its hour, and after 35 days its day. The answer to a write lacks it."`
}

// keysWithUsage adds the status and the last use of each key.
func (r *Report) keysWithUsage(ctx context.Context, stored []model.Key) ([]Key, error) {
	scopes := make([]model.Scope, len(stored))
	for i := range stored {
		scopes[i] = stored[i].Scope()
	}
	lastUses, err := r.DB.LastUsed(ctx, scopes)
	keys := make([]Key, len(stored))
	for i, lastUse := range lastUses {
		keys[i] = r.KeyWithStatus(stored[i])
		keys[i].LastUsedAt = lastUse.UTC()
	}
	return keys, err
}

func (r *Report) keyWithUsage(ctx context.Context, stored model.Key) (Key, error) {
	keys, err := r.keysWithUsage(ctx, []model.Key{stored})
	return keys[0], err
}

// KeyWithStatus adds a key's status.
func (r *Report) KeyWithStatus(key model.Key) Key {
	return Key{Key: key, Status: key.Status(r.Now())}
}

// Key returns an account's key of that name.
func (r *Report) Key(ctx context.Context, actor model.Actor, name model.KeyName) (Key, error) {
	account, err := r.Account(ctx, actor, name.Account)
	if err != nil {
		return Key{}, err
	}
	key, err := r.DB.Key(ctx, account.ID, name.Key)
	if err != nil {
		return Key{}, err
	}
	return r.keyWithUsage(ctx, key)
}

// SecretOwner is the key that has or had a secret.
type SecretOwner struct {
	Account string `json:"account"`
	Key     string `json:"key"`
	Plan    string `json:"plan"`

	RotatedAway bool `json:"rotated_away" doc:"The key has a newer secret, and no longer accepts this one"`
}

// Name returns the key's name.
func (o SecretOwner) Name() model.KeyName {
	return model.KeyName{Account: o.Account, Key: o.Key}
}

// KeyBySecret finds the key that has or ever had a secret, even if the key is revoked or expired.
// If no key matches, the error is [model.ErrNotFound].
func (r *Report) KeyBySecret(ctx context.Context, actor model.Actor, secret string) (SecretOwner, error) {
	if err := actor.MayView(); err != nil {
		return SecretOwner{}, err
	}
	hash := model.HashOf(strings.TrimFunc(secret, isInvisible))
	keys, err := r.DB.KeysBySecret(ctx, []model.Hash{hash})
	if len(keys) == 0 {
		return SecretOwner{}, cmp.Or(err, model.NewError(model.ErrNotFound, "no key has that secret"))
	}
	key := keys[0]
	account, err := r.DB.Account(ctx, key.Account)
	return SecretOwner{Account: account.Name, Key: key.Name, Plan: account.Plan, RotatedAway: hash != key.Hash && !key.Accepts(hash, r.Now())}, err
}

// isInvisible reports whether r is one of the invisible characters that copying and pasting can add.
func isInvisible(r rune) bool {
	return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)
}

// AccountKeys lists an account's keys by name.
func (r *Report) AccountKeys(ctx context.Context, actor model.Actor, name string, params model.ListParams) (List[Key], error) {
	account, err := r.Account(ctx, actor, name)
	return list(ctx, err, params, func(ctx context.Context, params model.ListParams) ([]Key, error) {
		stored, err := r.DB.KeysOf(ctx, []int64{account.ID}, params)
		if err != nil {
			return nil, err
		}
		return r.keysWithUsage(ctx, stored)
	})
}

// KeySummary is a key with its owner and its usage in some period.
type KeySummary struct {
	Key
	Account string `json:"account"`
	Plan    string `json:"plan"`
	model.Tally
}

// Keys lists all keys with their usage of the last 24 hours, sorted by account and name or by "newest".
func (r *Report) Keys(ctx context.Context, actor model.Actor, params model.ListParams) (List[KeySummary], error) {
	return list(ctx, actor.MayView(), params, func(ctx context.Context, params model.ListParams) ([]KeySummary, error) {
		keys, err := r.DB.Keys(ctx, params)
		if err != nil {
			return nil, err
		}
		return r.summarize(ctx, keys, r.spanOfLast(defaultPeriod, limiter.Calendar{}))
	})
}

// firstKeys returns the first page of an account's keys by name.
func (r *Report) firstKeys(ctx context.Context, account Subject, count int) (List[model.Key], error) {
	return list(ctx, nil, model.ListParams{Limit: count}, func(ctx context.Context, params model.ListParams) ([]model.Key, error) {
		return r.DB.KeysOf(ctx, []int64{account.Account().ID}, params)
	})
}

func (r *Report) summarize(ctx context.Context, keys []postgres.OwnedKey, span postgres.Span) ([]KeySummary, error) {
	stored, scopes := make([]model.Key, len(keys)), make([]model.Scope, len(keys))
	for i := range keys {
		stored[i], scopes[i] = keys[i].Key, keys[i].Scope()
	}
	withUsage, err := r.keysWithUsage(ctx, stored)
	if err != nil {
		return nil, err
	}
	tallies, err := r.DB.KeyTallies(ctx, scopes, span)
	summaries := make([]KeySummary, len(tallies))
	for i, tally := range tallies {
		summaries[i] = KeySummary{Key: withUsage[i], Account: keys[i].Account, Plan: keys[i].Plan, Tally: tally}
	}
	return summaries, err
}

// KeyCount counts an account's keys against its plan's max_keys.
func (r *Report) KeyCount(ctx context.Context, account Subject) (model.KeyCount, error) {
	keys, err := r.DB.KeysOf(ctx, []int64{account.Account().ID}, model.ListParams{})
	return model.CountKeys(account.Account(), account.Plan(), keys, r.Now()), err
}
