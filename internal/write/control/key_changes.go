package control

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// putKeys applies a list of changes to an account's stored keys. A revoked key
// stays as it is.
func (d *draft) putKeys(account *model.Account, stored []model.Key, changes []model.KeyChange, accountPath string) error {
	var problems model.Problems
	seen := make(map[string]bool, len(changes))
	for i, key := range d.matchKeys(stored, changes) {
		path, name := model.ItemPath(accountPath+".keys", i), foldedName(&changes[i])
		if seen[name] && name != "" {
			problems.Add(path+".name", fmt.Errorf("%q appears twice; names are compared without case", changes[i].Name))
		} else if key.RevokedAt.IsZero() {
			_, err := d.putKey(account, *key, changes[i], path)
			problems.Add("", err)
		}
		seen[name] = true
	}
	return problems.Err()
}

// matchKeys returns the stored key for each change, or the zero Key if there is none. It matches by
// name and then by secret, so that a file with a key's old name does not create that key again.
func (d *draft) matchKeys(stored []model.Key, changes []model.KeyChange) []*model.Key {
	byName, unmatched := make(map[string]*model.Key, len(stored)), make(map[int64]*model.Key, len(stored))
	for i := range stored {
		byName[model.Fold(stored[i].Name)], unmatched[stored[i].ID] = &stored[i], &stored[i]
	}
	matched, none := make([]*model.Key, len(changes)), new(model.Key)
	for i := range changes {
		matched[i] = cmp.Or(byName[foldedName(&changes[i])], none)
		delete(unmatched, matched[i].ID)
	}
	for i := range changes {
		if matched[i] == none && len(unmatched) > 0 {
			matched[i] = cmp.Or(unmatched[d.keyIDsBySecret[changes[i].ImportedHash()]], none)
			delete(unmatched, matched[i].ID)
		}
	}
	return matched
}

// loadKeyIDsBySecret looks up the imported secrets of the changes that match no stored key by name.
func (d *draft) loadKeyIDsBySecret(ctx context.Context, changes []model.AccountChange, keysOf func(account string) []model.Key) error {
	var hashes []model.Hash
	for _, change := range changes {
		stored := keysOf(change.Name)
		if len(stored) == 0 {
			continue
		}
		for i, key := range d.matchKeys(stored, change.Keys) {
			if key.ID == 0 {
				hashes = append(hashes, change.Keys[i].ImportedHash())
			}
		}
	}
	owners, err := d.tx.KeysBySecret(ctx, hashes)
	d.keyIDsBySecret = make(map[model.Hash]int64, len(owners))
	for _, owner := range owners {
		d.keyIDsBySecret[owner.Secret] = owner.ID
	}
	return err
}

func foldedName(change *model.KeyChange) string {
	return model.Fold(strings.TrimSpace(change.Name))
}

// putKey applies a change to a stored key, or to the zero Key for a new one.
func (d *draft) putKey(account *model.Account, stored model.Key, change model.KeyChange, path string) (model.Key, error) {
	var problems model.Problems
	key, secret, err := stored.WithChange(change, account.Calendar().Location)
	if err != nil {
		problems.Add(path, err)
		return key, problems
	}
	if stored.ID != 0 {
		if fields, changed := describe.Compare(&stored, &key); changed {
			key = d.saveKey(model.Update, account, key, fields)
		}
		return key, nil
	}

	if secret != "" {
		if key.Status(d.now) == model.KeyExpired && len(d.Warnings) < model.MaxWarnings {
			d.Warnings = append(d.Warnings, model.InputWarning{
				Field:   path + ".expires_at",
				Message: fmt.Sprintf("is in the past, so the secret of the new key %s/%s does not work", account.Name, key.Name),
			})
		}
		d.Secrets = append(d.Secrets, NewSecret{Account: account.Name, Key: key.Name, Secret: secret})
	} else {
		field := path + ".secret"
		if change.Secret == "" {
			field += "_sha256"
		}
		if other, twice := d.importedHashes[key.Hash]; twice {
			problems.Add(field, fmt.Errorf("is the same as %s; each key needs its own", strings.TrimPrefix(other, ".")))
		}
		d.importedHashes[key.Hash] = field
	}
	key.ID, key.AccountID, key.CreatedAt = d.tx.NewID(), account.ID, d.now
	return d.saveKey(model.Create, account, key, describe.Diff(nil, &key)), problems.Err()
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
	d.recordForAccount(account.ID, action, model.KindKey, name.String(), fields)
	return key
}
