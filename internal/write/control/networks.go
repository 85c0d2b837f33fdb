package control

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

var errExpiryPassed = model.Invalid("expires_at", "must be in the future")

// CreateNetwork adds an entry for a network that has none.
func (c *Control) CreateNetwork(ctx context.Context, actor model.Actor, input model.NetworkInput) (saved model.Network, err error) {
	_, err = c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		network, err := input.Resolve()
		if err != nil {
			return err
		}
		if network.HasExpired(cs.now) {
			return errExpiryPassed
		}
		stored, err := cs.tx.NetworksWithCIDRs(ctx, cs.now, []netip.Prefix{network.CIDR})
		if err != nil {
			return err
		}
		if len(stored) > 0 {
			return model.NewError(model.ErrConflict,
				fmt.Sprintf("%s is already listed, with the action %s and the id %d", network.CIDR, stored[0].Action, stored[0].ID))
		}
		if err := cs.putNetworks(ctx, []model.Network{network}, nil); err != nil {
			return err
		}
		stored, err = cs.tx.NetworksWithCIDRs(ctx, cs.now, []netip.Prefix{network.CIDR})
		if err == nil {
			saved = stored[0]
		}
		return err
	})
	return saved, err
}

// PutNetworks creates or replaces the entries for resolved networks. Of those with the same CIDR, the first counts.
func (c *Control) PutNetworks(ctx context.Context, actor model.Actor, networks []model.Network) (Outcome, error) {
	return c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		cidrs := make([]netip.Prefix, len(networks))
		for i := range networks {
			if networks[i].HasExpired(cs.now) {
				return errExpiryPassed
			}
			cidrs[i] = networks[i].CIDR
		}
		stored, err := cs.tx.NetworksWithCIDRs(ctx, cs.now, cidrs)
		if err != nil {
			return err
		}
		return cs.putNetworks(ctx, networks, stored)
	})
}

// DeleteNetwork removes an entry, and returns it.
func (c *Control) DeleteNetwork(ctx context.Context, actor model.Actor, id int64) (deleted model.Network, err error) {
	_, err = c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		if deleted, err = cs.tx.Network(ctx, cs.now, id); err != nil {
			return err
		}
		return cs.deleteNetworks(ctx, []model.Network{deleted})
	})
	return deleted, err
}

// applyNetworks applies a config file's list. An entry that has expired is valid, and removes the stored one.
func (cs *changeSet) applyNetworks(ctx context.Context, inputs []model.NetworkInput, prune bool) error {
	if inputs == nil {
		return nil
	}
	var (
		problems model.Problems
		networks []model.Network
		listed   = make(map[netip.Prefix]model.Network, len(inputs))
		expired  = map[netip.Prefix]bool{}
	)
	for i := range inputs {
		network, err := inputs[i].Resolve()
		switch earlier, isRepeat := listed[network.CIDR]; {
		case err != nil:
		case network.HasExpired(cs.now):
			expired[network.CIDR] = true
		case !isRepeat:
			networks, listed[network.CIDR] = append(networks, network), network
		case earlier != network:
			err = model.Invalid("cidr", fmt.Sprintf("%s is listed twice, with different fields; keep one", network.CIDR))
		}
		problems.Add(model.ItemPath("networks", i), err)
	}
	if len(problems) > 0 {
		return problems
	}
	stored, err := cs.tx.Networks(ctx, cs.now, model.ListParams{})
	if err != nil {
		return err
	}
	var omitted []model.Network
	for _, network := range stored {
		if _, isListed := listed[network.CIDR]; !isListed && (prune || expired[network.CIDR]) {
			omitted = append(omitted, network)
		}
	}
	if err := cs.deleteNetworks(ctx, omitted); err != nil {
		return err
	}
	return cs.putNetworks(ctx, networks, stored)
}

// putNetworks saves the entries that differ from the stored ones, which must include all that they replace.
func (cs *changeSet) putNetworks(ctx context.Context, networks, stored []model.Network) error {
	byCIDR := make(map[netip.Prefix]*model.Network, len(stored))
	for i := range stored {
		byCIDR[stored[i].CIDR] = &stored[i]
	}
	var changed []model.Network
	seen := make(map[netip.Prefix]bool, len(networks))
	for _, network := range networks {
		if seen[network.CIDR] {
			continue
		}
		seen[network.CIDR] = true
		former, action := byCIDR[network.CIDR], model.Create
		network.CreatedAt = cs.now
		if former != nil {
			network.ID, network.CreatedAt, action = former.ID, former.CreatedAt, model.Update
		}
		if fields, differs := describe.Compare(former, &network); differs {
			cs.record(action, model.KindNetwork, network.CIDR.String(), fields)
			changed = append(changed, network)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	if err := cs.tx.UseFeature(ctx, model.Networks); err != nil {
		return err
	}
	if err := cs.tx.SaveNetworks(ctx, changed); err != nil {
		return err
	}
	count, err := cs.tx.CountNetworks(ctx, cs.now)
	if count > model.MaxNetworks {
		return model.Invalid("", fmt.Sprintf("at most %s networks can be listed, and this would make %s; remove some first",
			model.FormatAmount(model.MaxNetworks), model.FormatAmount(count)))
	}
	return err
}

func (cs *changeSet) deleteNetworks(ctx context.Context, networks []model.Network) error {
	if len(networks) == 0 {
		return nil
	}
	ids := make([]int64, len(networks))
	for i := range networks {
		ids[i] = networks[i].ID
		cs.record(model.Delete, model.KindNetwork, networks[i].CIDR.String(), describe.Diff(&networks[i], nil))
	}
	return cs.tx.DeleteNetworks(ctx, cs.now, ids)
}
