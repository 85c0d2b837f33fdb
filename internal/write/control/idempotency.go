package control

import (
	"context"
	"crypto/hmac"
	"errors"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const idempotencyLifetime = 24 * time.Hour

// IdempotentRequest is a request that must take effect once, however often it is sent.
type IdempotentRequest struct {
	// Secret is the token or session secret as the caller presented it. It scopes
	// the Key and encrypts the answer, so it must not be the stored hash.
	Secret string
	Key    string
	// Target and Body are what is asked. A repeat must have the same.
	Target string
	Body   []byte
}

var (
	errKeyReused = model.Invalid("", "this Idempotency-Key was used for another path, query or body; use a new key for each request")
	errErased    = model.NewError(model.ErrNotFound, "this request was carried out before, but its answer was erased with an account that it mentioned")
	errKeyTaken  = errors.New("a concurrent request with the same idempotency key committed first")
)

// Once returns the first answer to a request. If there is none yet it calls serve,
// and stores the answer in the same transaction as the changes that serve makes
// with its context. When serve fails, neither is stored.
//
// Concurrent repeats may each call serve, but only one commits, and all return its
// answer. What serve changes outside Postgres must therefore go through afterCommit.
func (c *Control) Once(ctx context.Context, request IdempotentRequest, serve func(context.Context) ([]byte, error)) ([]byte, error) {
	keys, err := deriveRecordKeys(request)
	if err != nil {
		return nil, err
	}
	record, found, err := c.DB.IdempotencyRecord(ctx, keys.id, c.Now())
	if err != nil {
		return nil, err
	}
	if found {
		return c.replay(ctx, keys, record)
	}

	state := new(requestState)
	answer, serveErr := c.serveAndRecord(ctx, keys, state, serve)
	if serveErr == nil {
		c.enforce(ctx)
		return answer, c.runAfterCommit(context.WithoutCancel(ctx), keys, state.afterCommit)
	}
	// Losing to a concurrent repeat can look like any failure, such as a name that is taken.
	if record, found, _ := c.DB.IdempotencyRecord(ctx, keys.id, c.Now()); found {
		return c.replay(ctx, keys, record)
	}
	return nil, serveErr
}

func (c *Control) serveAndRecord(
	ctx context.Context, keys recordKeys, state *requestState, serve func(context.Context) ([]byte, error),
) (answer []byte, err error) {
	err = c.DB.Atomically(context.WithValue(ctx, requestStateKey{}, state), func(ctx context.Context) error {
		answer, err = serve(ctx)
		if err != nil {
			return err
		}
		slices.Sort(state.accountIDs)
		now := c.Now()
		added, err := c.DB.AddIdempotencyRecord(ctx, postgres.IdempotencyRecord{
			ID: keys.id, Fingerprint: keys.fingerprint, Answer: keys.encrypt(answer),
			AccountIDs: slices.Compact(state.accountIDs), ExpiresAt: now.Add(idempotencyLifetime),
		}, now)
		if err == nil && !added {
			return errKeyTaken
		}
		return err
	})
	return answer, err
}

// runAfterCommit forgets the answer if a step fails, so that a repeat tries again.
func (c *Control) runAfterCommit(ctx context.Context, keys recordKeys, steps []func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return errors.Join(err, c.DB.DeleteIdempotencyRecord(ctx, keys.id))
		}
	}
	return nil
}

func (c *Control) replay(ctx context.Context, keys recordKeys, record postgres.IdempotencyRecord) ([]byte, error) {
	if !hmac.Equal(record.Fingerprint, keys.fingerprint) {
		return nil, errKeyReused
	}
	if record.Answer == nil {
		return nil, errErased
	}
	c.enforce(ctx) // another instance may have made the change a moment ago
	return keys.decrypt(record.Answer)
}

// requestState is what serving a request within [Control.Once] leaves for its end.
type requestState struct {
	// accountIDs are the accounts that the answer mentions.
	accountIDs  []int64
	afterCommit []func(context.Context) error
}

type requestStateKey struct{}

// afterCommit runs a step at once or, within [Control.Once], when that has committed.
func afterCommit(ctx context.Context, step func(context.Context) error) error {
	if state, ok := ctx.Value(requestStateKey{}).(*requestState); ok {
		state.afterCommit = append(state.afterCommit, step)
		return nil
	}
	return step(ctx)
}

// Mention notes that the answer within [Control.Once] says something about an
// account, so that it is erased with the account. Those that the request changed
// are noted already.
func (c *Control) Mention(ctx context.Context, accountName string) {
	if subject, found := c.Catalog.ByAccount(accountName); found {
		mention(ctx, subject.Scope().AccountID)
	}
}

func mention(ctx context.Context, accountID int64) {
	if state, ok := ctx.Value(requestStateKey{}).(*requestState); ok && accountID != 0 {
		state.accountIDs = append(state.accountIDs, accountID)
	}
}
