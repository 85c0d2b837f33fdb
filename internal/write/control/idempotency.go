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
	// Secret is the token or session secret as the caller presented it. It scopes the Key and encrypts
	// the response, so it must not be the stored hash.
	Secret string
	Key    string
	// Target (the path and query) and Body must be the same in a retry.
	Target string
	Body   []byte
}

var (
	errKeyReused      = model.Invalid("", "this Idempotency-Key was used for another path, query or body; use a new key for each request")
	errResponseErased = model.NewError(model.ErrNotFound, "this request already succeeded, but its response was erased when an account in it was deleted")
	errKeyTaken       = errors.New("a concurrent request with the same idempotency key committed first")
)

// RunIdempotent returns the stored response to a request. If there is none, it calls serve and stores the
// response in the same transaction as the changes that serve makes with its context. If serve fails,
// neither is stored.
//
// Concurrent retries may each call serve, but only one commits, and all return its response. Any change
// that serve makes outside Postgres must therefore go through afterCommit.
func (c *Control) RunIdempotent(ctx context.Context, request IdempotentRequest, serve func(context.Context) ([]byte, error)) ([]byte, error) {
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
	response, serveErr := c.serveAndRecord(ctx, keys, state, serve)
	if serveErr == nil {
		c.syncCatalog(ctx)
		return response, c.runAfterCommit(context.WithoutCancel(ctx), keys, state.afterCommit)
	}
	// Losing the race to a concurrent retry can cause any error, such as a name conflict.
	if record, found, _ := c.DB.IdempotencyRecord(ctx, keys.id, c.Now()); found {
		return c.replay(ctx, keys, record)
	}
	return nil, serveErr
}

func (c *Control) serveAndRecord(
	ctx context.Context, keys recordKeys, state *requestState, serve func(context.Context) ([]byte, error),
) (response []byte, err error) {
	err = c.DB.Atomically(context.WithValue(ctx, requestStateKey{}, state), func(ctx context.Context) error {
		response, err = serve(ctx)
		if err != nil {
			return err
		}
		slices.Sort(state.accountIDs)
		now := c.Now()
		added, err := c.DB.AddIdempotencyRecord(ctx, postgres.IdempotencyRecord{
			ID: keys.id, Fingerprint: keys.fingerprint, Answer: keys.encrypt(response),
			AccountIDs: slices.Compact(state.accountIDs), ExpiresAt: now.Add(idempotencyLifetime),
		}, now)
		if err == nil && !added {
			return errKeyTaken
		}
		return err
	})
	return response, err
}

// runAfterCommit deletes the idempotency record if a step fails, so that a retry runs the request again.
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
		return nil, errResponseErased
	}
	c.syncCatalog(ctx) // Another instance may have just made the change.
	return keys.decrypt(record.Answer)
}

// requestState collects what [Control.RunIdempotent] needs after serve has returned.
type requestState struct {
	// accountIDs are the accounts that the response mentions.
	accountIDs  []int64
	afterCommit []func(context.Context) error
}

type requestStateKey struct{}

// afterCommit runs step immediately or, within [Control.RunIdempotent], after the transaction has committed.
func afterCommit(ctx context.Context, step func(context.Context) error) error {
	if state, ok := ctx.Value(requestStateKey{}).(*requestState); ok {
		state.afterCommit = append(state.afterCommit, step)
		return nil
	}
	return step(ctx)
}

// LinkResponseToAccount records that the response within [Control.RunIdempotent] contains data of an account, so that it is
// erased with the account. Accounts that the request changed are recorded automatically.
func (c *Control) LinkResponseToAccount(ctx context.Context, accountName string) {
	if subject, found := c.Catalog.ByAccount(accountName); found {
		linkResponseToAccount(ctx, subject.Scope().AccountID)
	}
}

func linkResponseToAccount(ctx context.Context, accountID int64) {
	if state, ok := ctx.Value(requestStateKey{}).(*requestState); ok && accountID != 0 {
		state.accountIDs = append(state.accountIDs, accountID)
	}
}
