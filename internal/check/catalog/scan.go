package catalog

import (
	"iter"
	"maps"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// These scans hold the lock only to copy pointers. A long read would make a change wait, and checks wait behind it.

// ScanAccounts returns all accounts, in no order. The caller must not modify them.
func (c *Catalog) ScanAccounts() []*model.Account {
	c.mu.RLock()
	defer c.mu.RUnlock()
	accounts := make([]*model.Account, 0, len(c.accounts))
	for _, a := range c.accounts {
		accounts = append(accounts, &a.Account)
	}
	return accounts
}

// ScanPlans returns all plans, in no order. The caller must not modify them.
func (c *Catalog) ScanPlans() []*model.Plan {
	c.mu.RLock()
	defer c.mu.RUnlock()
	plans := make([]*model.Plan, 0, len(c.plans))
	for _, p := range c.plans {
		plans = append(plans, &p.Plan)
	}
	return plans
}

// ScannedKey is a key, whether or not it is active, and its account.
type ScannedKey struct {
	Account    *model.Account
	Name, Hint string
	key        *key
}

// Key returns the whole key, which the caller must not modify.
func (k ScannedKey) Key() *model.Key {
	return k.key.unpack()
}

// ScanKeys yields all keys, in no order.
func (c *Catalog) ScanKeys() iter.Seq[ScannedKey] {
	return func(yield func(ScannedKey) bool) {
		c.mu.RLock()
		pages := slices.Collect(maps.Values(c.keys.pages))
		c.mu.RUnlock()
		buffer := make([]ScannedKey, 0, pageSize)
		for _, page := range pages {
			for _, scanned := range c.appendPage(buffer, page) {
				_, scanned.Name, scanned.Hint = scanned.key.parts()
				if !yield(scanned) {
					return
				}
			}
		}
	}
}

func (c *Catalog) appendPage(keys []ScannedKey, page *[pageSize]*key) []ScannedKey {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, k := range page {
		if k == nil {
			continue
		}
		if a := c.accounts[k.accountID]; a != nil {
			keys = append(keys, ScannedKey{Account: &a.Account, key: k})
		}
	}
	return keys
}
