package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

const maxOverlap = 366 * 24 * time.Hour

// CreateKey creates a key. It returns the secret, unless the change brought one.
func (c *Control) CreateKey(
	ctx context.Context, actor model.Actor, accountName string, change model.KeyChange, expect Expect,
) (saved model.Key, secret string, _ error) {
	outcome, err := c.write(ctx, actor, func(d *draft) error {
		account, err := d.account(ctx, accountName, expect)
		if err != nil {
			return err
		}
		if err := d.checkKeyNameFree(ctx, account.ID, change.Name, 0); err != nil {
			return err
		}
		saved, err = d.putKey(&account, model.Key{}, change, "")
		return err
	})
	if len(outcome.Secrets) > 0 {
		secret = outcome.Secrets[0].Secret
	}
	return saved, secret, err
}

// UpdateKey changes a key's name, budget or expiry.
func (c *Control) UpdateKey(
	ctx context.Context, actor model.Actor, name model.KeyName, change model.KeyChange, expect Expect,
) (saved model.Key, err error) {
	err = c.writeKey(ctx, actor, name, expect, func(d *draft, account *model.Account, key model.Key) error {
		if change.Secret != "" || change.SecretSHA256 != "" {
			return model.Invalid("secret", "is read only when a key is created; rotate the key instead")
		}
		if err := errors.Join(checkNotRevoked(key), d.checkKeyNameFree(ctx, account.ID, change.Name, key.ID)); err != nil {
			return err
		}
		saved, err = d.putKey(account, key, change, "")
		return err
	})
	return saved, err
}

// RotateKey gives a key a new secret, and keeps its counters and history. The
// old secret works for the overlap; any older one stops at once.
func (c *Control) RotateKey(
	ctx context.Context, actor model.Actor, name model.KeyName, overlapSeconds int64, expect Expect,
) (saved model.Key, secret string, err error) {
	err = c.writeKey(ctx, actor, name, expect, func(d *draft, account *model.Account, key model.Key) error {
		var overlapEndsAt time.Time
		if overlapSeconds < 0 || overlapSeconds > int64(maxOverlap.Seconds()) {
			return model.Invalid("overlap_seconds", "must be from 0 to 366 days")
		} else if overlapSeconds > 0 {
			overlapEndsAt = c.Now().UTC().Truncate(time.Millisecond).Add(time.Duration(overlapSeconds) * time.Second)
		}
		before := key.Facts()
		secret = key.Rotate(overlapEndsAt)
		saved = d.saveKey(model.Rotate, account, key, model.Diff(before, key.Facts()))
		return checkNotRevoked(key)
	})
	return saved, secret, err
}

// RevokeKey stops a key for good. Its history stays.
func (c *Control) RevokeKey(ctx context.Context, actor model.Actor, name model.KeyName, expect Expect) error {
	return c.writeKey(ctx, actor, name, expect, func(d *draft, account *model.Account, key model.Key) error {
		d.revokeKey(account, key)
		return nil
	})
}

func (c *Control) writeKey(
	ctx context.Context, actor model.Actor, name model.KeyName, expect Expect, edit func(*draft, *model.Account, model.Key) error,
) error {
	_, err := c.write(ctx, actor, func(d *draft) error {
		account, err := d.tx.Account(ctx, name.Account)
		if err != nil {
			return err
		}
		key, err := d.tx.Key(ctx, account.ID, name.Key)
		if err != nil {
			return err
		}
		if err := expect.check(model.KindKey, key.Revision); err != nil {
			return err
		}
		return edit(d, &account, key)
	})
	return err
}

func checkNotRevoked(key model.Key) error {
	if !key.RevokedAt.IsZero() {
		return model.Refusal(model.ErrConflict, fmt.Sprintf("the key %q is revoked; create another", key.Name))
	}
	return nil
}

func (d *draft) checkKeyNameFree(ctx context.Context, accountID int64, name string, ownID int64) error {
	holder, err := d.tx.Key(ctx, accountID, strings.TrimSpace(name))
	switch {
	case errors.Is(err, model.ErrNotFound), err == nil && holder.ID == ownID:
		return nil
	case err != nil:
		return err
	case holder.Status(d.now) == model.KeyRevoked:
		return model.Refusal(model.ErrConflict, fmt.Sprintf("a revoked key is named %q and keeps its history under that name; choose another", holder.Name))
	}
	return model.Refusal(model.ErrConflict, fmt.Sprintf("a key named %q exists", holder.Name))
}

// putKeys applies a list of changes to an account's stored keys. A revoked key
// stays as it is.
func (d *draft) putKeys(account *model.Account, stored []model.Key, changes []model.KeyChange, accountPath string) error {
	var problems model.Problems
	byName, seen := make(map[string]model.Key, len(stored)), make(map[string]bool, len(changes))
	for _, key := range stored {
		byName[model.Fold(key.Name)] = key
	}
	for i, change := range changes {
		path, name := model.Item(accountPath+".keys", i), model.Fold(strings.TrimSpace(change.Name))
		if seen[name] && name != "" {
			problems.Add(path+".name", fmt.Errorf("%q appears twice; names are compared without case", change.Name))
		} else if byName[name].RevokedAt.IsZero() {
			_, err := d.putKey(account, byName[name], change, path)
			problems.Add("", err)
		}
		seen[name] = true
	}
	return problems.Err()
}

// putKey applies a change to a stored key, or to the zero Key for a new one.
func (d *draft) putKey(account *model.Account, stored model.Key, change model.KeyChange, path string) (model.Key, error) {
	var problems model.Problems
	key, secret, err := stored.Changed(change, account.Calendar().Location)
	if problems.Add(path, err); err != nil {
		return key, problems
	}
	if stored.ID != 0 {
		if fields := model.Diff(stored.Facts(), key.Facts()); len(fields) > 0 {
			key = d.saveKey(model.Update, account, key, fields)
		}
		return key, nil
	}

	if secret != "" {
		d.Secrets = append(d.Secrets, NewSecret{Account: account.Name, Key: key.Name, Secret: secret})
	} else {
		field := path + ".secret"
		if change.Secret == "" {
			field += "_sha256"
		}
		if other, twice := d.broughtHashes[key.Hash]; twice {
			problems.Add(field, fmt.Errorf("is the same as %s; each key needs its own", strings.TrimPrefix(other, ".")))
		}
		d.broughtHashes[key.Hash] = field
	}
	key.ID, key.AccountID, key.CreatedAt = d.tx.NewID(), account.ID, d.now
	return d.saveKey(model.Create, account, key, model.Diff(nil, key.Facts())), problems.Err()
}

func (d *draft) revokeKey(account *model.Account, key model.Key) {
	if key.RevokedAt.IsZero() {
		key.RevokedAt = d.now
		d.saveKey(model.Revoke, account, key, nil)
	}
}

func (d *draft) saveKey(action model.Action, account *model.Account, key model.Key, fields []model.FieldChange) model.Key {
	key.Revision = d.tx.Revision
	d.savedKeys = append(d.savedKeys, key)
	name := model.KeyName{Account: account.Name, Key: key.Name}
	d.Changes = append(d.Changes, model.Change{Action: action, Kind: model.KindKey, Name: name.String(), Fields: fields})
	return key
}
