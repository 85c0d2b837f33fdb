package catalog

import (
	"net/netip"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// network is what checks need of a [model.Network]. It has no pointers, so that a long list costs the
// garbage collector little.
type network struct {
	expiresAt int64 // in Unix seconds, or 0
	isBlocked bool
}

func (x *index) applyNetworks(changes *postgres.Changes) {
	for _, cidr := range changes.DeletedNetworks {
		x.networks.Delete(cidr)
	}
	for _, stored := range changes.Networks {
		x.networks.Insert(stored.CIDR, network{expiresAt: max(stored.ExpiresAt.Unix(), 0), isBlocked: stored.Action == model.Block})
	}
}

// NetworkAction returns the action of the longest listed network that has the address, or "". It skips
// expired entries, and also exemptions unless mayExempt is set.
func (c *Catalog) NetworkAction(address netip.Addr, mayExempt bool, now time.Time) model.NetworkAction {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if !c.networks.Contains(address) { // This is several times quicker than the search, and the usual case.
		return ""
	}
	for _, n := range c.networks.Supernets(netip.PrefixFrom(address, address.BitLen())) {
		switch {
		case n.expiresAt != 0 && now.Unix() >= n.expiresAt:
		case n.isBlocked:
			return model.Block
		case mayExempt:
			return model.Exempt
		}
	}
	return ""
}

// HasNetworks reports whether any network is listed.
func (c *Catalog) HasNetworks() bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.networks.Size() > 0
}

// Access returns the settings that say how clients may call. The caller must not modify them.
func (c *Catalog) Access() *model.AccessSettings {
	return c.access.Load()
}
