package control

import (
	"fmt"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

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
	d.Changes = append(d.Changes, model.Change{Action: action, Kind: model.KindKey, Name: name.String(), Fields: fields, AccountID: account.ID})
	return key
}
