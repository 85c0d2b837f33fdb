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
func (cs *changeSet) putKeys(account *model.Account, stored []model.Key, changes []model.KeyChange, accountPath string) error {
	var problems model.Problems
	seen := make(map[string]bool, len(changes))
	for i, key := range cs.matchKeys(stored, changes) {
		path, name := model.ItemPath(accountPath+".keys", i), foldedName(&changes[i])
		if seen[name] && name != "" {
			problems.Add(path+".name", fmt.Errorf("%q appears twice; names are compared without case", changes[i].Name))
		} else if key.RevokedAt.IsZero() {
			_, err := cs.putKey(account, *key, changes[i], path)
			problems.Add("", err)
		}
		seen[name] = true
	}
	return problems.Err()
}

// matchKeys returns the stored key for each change, or the zero Key if there is none. It matches by
// name and then by secret, so that a file with a key's old name does not create that key again.
func (cs *changeSet) matchKeys(stored []model.Key, changes []model.KeyChange) []*model.Key {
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
			matched[i] = cmp.Or(unmatched[cs.keyIDsBySecret[changes[i].ImportedHash()]], none)
			delete(unmatched, matched[i].ID)
		}
	}
	return matched
}

// loadKeyIDsBySecret looks up the imported secrets of the changes that match no stored key by name.
func (cs *changeSet) loadKeyIDsBySecret(ctx context.Context, changes []model.AccountChange, keysOf func(account string) []model.Key) error {
	var hashes []model.Hash
	for _, change := range changes {
		stored := keysOf(change.Name)
		if len(stored) == 0 {
			continue
		}
		for i, key := range cs.matchKeys(stored, change.Keys) {
			if key.ID == 0 {
				hashes = append(hashes, change.Keys[i].ImportedHash())
			}
		}
	}
	owners, err := cs.tx.KeysBySecret(ctx, hashes)
	cs.keyIDsBySecret = make(map[model.Hash]int64, len(owners))
	for _, owner := range owners {
		cs.keyIDsBySecret[owner.Secret] = owner.ID
	}
	return err
}

func foldedName(change *model.KeyChange) string {
	return model.Fold(strings.TrimSpace(change.Name))
}

// putKey applies a change to a stored key, or to the zero Key for a new one.
func (cs *changeSet) putKey(account *model.Account, stored model.Key, change model.KeyChange, path string) (model.Key, error) {
	var problems model.Problems
	key, secret, err := stored.WithChange(change, cs.currency, account.Calendar().Location)
	if err != nil {
		problems.Add(path, err)
		return key, problems
	}
	if stored.ID != 0 {
		if fields, changed := describe.CompareWithMoney(cs.money(), &stored, &key); changed {
			key = cs.saveKey(model.Update, account, key, fields)
		}
		return key, nil
	}

	if secret != "" {
		if key.Status(cs.now) == model.KeyExpired {
			cs.warn(path+".expires_at", fmt.Sprintf("is in the past, so the secret of the new key %s/%s does not work", account.Name, key.Name))
		}
		cs.Secrets = append(cs.Secrets, NewSecret{Account: account.Name, Key: key.Name, Secret: secret})
	} else {
		field := path + ".secret"
		if change.Secret == "" {
			field += "_sha256"
		}
		if other, twice := cs.importedHashes[key.Hash]; twice {
			problems.Add(field, fmt.Errorf("is the same as %s; each key needs its own", strings.TrimPrefix(other, ".")))
		}
		cs.importedHashes[key.Hash] = field
	}
	key.ID, key.AccountID, key.CreatedAt = cs.tx.NewID(), account.ID, cs.now
	return cs.saveKey(model.Create, account, key, describe.DiffWithMoney(cs.money(), nil, &key)), problems.Err()
}

func (cs *changeSet) revokeKey(account *model.Account, key model.Key) {
	if key.RevokedAt.IsZero() {
		key.RevokedAt = cs.now
		cs.saveKey(model.Revoke, account, key, nil)
	}
}

func (cs *changeSet) saveKey(action model.Action, account *model.Account, key model.Key, fields []model.FieldChange) model.Key {
	key.Revision = cs.tx.Revision
	cs.savedKeys = append(cs.savedKeys, key)
	name := model.KeyName{Account: account.Name, Key: key.Name}
	cs.recordForAccount(account.ID, action, model.KindKey, name.String(), fields)
	return key
}
