package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

const maxOverlap = 366 * 24 * time.Hour

// CreateKey creates a key. It returns the generated secret, or "" if the change imported one.
func (c *Control) CreateKey(
	ctx context.Context, actor model.Actor, accountName string, change model.KeyChange, precondition Precondition,
) (saved model.Key, secret string, _ error) {
	outcome, err := c.writeAsOwner(ctx, actor, accountName, func(cs *changeSet, account *model.Account) (err error) {
		if err := cmp.Or(
			precondition.check(model.KindAccount, account.Revision),
			cs.checkSelfService(ctx, account, change, true),
			cs.checkKeyNameFree(ctx, account.ID, change.Name, 0),
		); err != nil {
			return err
		}
		saved, err = cs.putKey(account, model.Key{}, change, "")
		return err
	})
	if len(outcome.Secrets) > 0 {
		secret = outcome.Secrets[0].Secret
	}
	return saved, secret, err
}

// UpdateKey changes any field of a key but its secret. Of a revoked key, only the labels can change.
func (c *Control) UpdateKey(
	ctx context.Context, actor model.Actor, name model.KeyName, change model.KeyChange, precondition Precondition,
) (saved model.Key, err error) {
	err = c.writeKey(ctx, actor, name, precondition, func(cs *changeSet, account *model.Account, key model.Key) error {
		if change.Secret != "" || change.SecretSHA256 != "" {
			return model.Invalid("secret", "is read only when a key is created; rotate the key instead")
		}
		changesOnlyLabels := reflect.DeepEqual(change, model.KeyChange{Labels: model.Present(change.Labels.Value)})
		if err := checkNotRevoked(key); err != nil && !changesOnlyLabels {
			return err
		}
		if err := cmp.Or(cs.checkSelfService(ctx, account, change, false), cs.checkKeyNameFree(ctx, account.ID, change.Name, key.ID)); err != nil {
			return err
		}
		saved, err = cs.putKey(account, key, change, "")
		return err
	})
	return saved, err
}

// RotateKey gives a key a new secret, and keeps its counters and history. See
// [model.Key.Rotate] for what becomes of the old secrets.
func (c *Control) RotateKey(
	ctx context.Context, actor model.Actor, name model.KeyName, overlapSeconds int64, precondition Precondition,
) (saved model.Key, secret string, err error) {
	err = c.writeKey(ctx, actor, name, precondition, func(cs *changeSet, account *model.Account, key model.Key) error {
		if overlapSeconds < 0 || overlapSeconds > int64(maxOverlap.Seconds()) {
			return model.Invalid("overlap_seconds", "must be from 0 to 366 days")
		}
		if err := checkNotRevoked(key); err != nil {
			return err
		}
		if err := cs.tx.RetireSecret(ctx, &key); err != nil {
			return err
		}
		before := key
		secret = key.Rotate(c.Now().UTC().Truncate(time.Millisecond), time.Duration(overlapSeconds)*time.Second)
		saved = cs.saveKey(model.Rotate, account, key, describe.DiffWithMoney(cs.money(), &before, &key))
		return nil
	})
	return saved, secret, err
}

// RevokeKey permanently disables a key. Its history is kept.
func (c *Control) RevokeKey(ctx context.Context, actor model.Actor, name model.KeyName, precondition Precondition) error {
	return c.writeKey(ctx, actor, name, precondition, func(cs *changeSet, account *model.Account, key model.Key) error {
		cs.revokeKey(account, key)
		return nil
	})
}

func (c *Control) writeKey(
	ctx context.Context, actor model.Actor, name model.KeyName, precondition Precondition, edit func(*changeSet, *model.Account, model.Key) error,
) error {
	_, err := c.writeAsOwner(ctx, actor, name.Account, func(cs *changeSet, account *model.Account) error {
		key, err := cs.tx.Key(ctx, account.ID, name.Key)
		if err != nil {
			return err
		}
		if err := precondition.check(model.KindKey, key.Revision); err != nil {
			return err
		}
		return edit(cs, account, key)
	})
	return err
}

// checkSelfService keeps a customer within max_keys. It also stops a customer from importing a secret,
// which could probe for other accounts' secrets, from setting the expiry, which could revive a key, and
// from setting labels, which choose limits and prices.
func (cs *changeSet) checkSelfService(ctx context.Context, account *model.Account, change model.KeyChange, creating bool) error {
	if cs.actor.MayProvision() == nil {
		return nil
	}
	if change.Secret != "" || change.SecretSHA256 != "" || change.ExpiresAt.Present || change.Labels.Present {
		return cs.actor.MayProvision()
	}
	if !creating {
		return nil
	}
	keys, err := cs.tx.KeysOf(ctx, []int64{account.ID}, model.ListParams{})
	if err != nil {
		return err
	}
	switch count := model.CountKeys(account, cs.planOf(account), keys, cs.now); {
	case count.HasLabelledKey:
		return model.NewError(model.ErrForbidden, describe.KeyLimit(count))
	case count.AtLimit():
		return model.NewError(model.ErrConflict, describe.KeyLimit(count))
	}
	return nil
}

func checkNotRevoked(key model.Key) error {
	if !key.RevokedAt.IsZero() {
		return model.NewError(model.ErrConflict, fmt.Sprintf("the key %q is revoked; create another", key.Name))
	}
	return nil
}

func (cs *changeSet) checkKeyNameFree(ctx context.Context, accountID int64, name string, ownID int64) error {
	existing, err := cs.tx.Key(ctx, accountID, strings.TrimSpace(name))
	switch {
	case errors.Is(err, model.ErrNotFound), err == nil && existing.ID == ownID:
		return nil
	case err != nil:
		return err
	case existing.Status(cs.now) == model.KeyRevoked:
		return model.NewError(model.ErrConflict, fmt.Sprintf("a revoked key is named %q and keeps its history under that name; choose another", existing.Name))
	}
	return model.NewError(model.ErrConflict, fmt.Sprintf("a key named %q already exists", existing.Name))
}
