package control

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// CreateNetwork adds an entry for a network that has none.
func (c *Control) CreateNetwork(ctx context.Context, actor model.Actor, input model.NetworkInput) (saved model.Network, err error) {
	_, err = c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		network, err := input.Resolve()
		if err != nil {
			return err
		}
		added, err := cs.addNetworks(ctx, []model.Network{network})
		if err != nil {
			return err
		}
		stored, err := cs.tx.NetworksWithCIDRs(ctx, cs.now, []netip.Prefix{network.CIDR})
		if err != nil {
			return err
		}
		if len(added) == 0 {
			return model.NewError(model.ErrConflict,
				fmt.Sprintf("%s is already listed, with the action %s and the id %d", network.CIDR, stored[0].Action, stored[0].ID))
		}
		saved = stored[0]
		return nil
	})
	return saved, err
}

// AddNetworks adds the resolved networks that have no entry, and returns those. It leaves the others as they
// are, so that a list of blocks cannot end an exemption.
func (c *Control) AddNetworks(ctx context.Context, actor model.Actor, networks []model.Network) (added []model.Network, err error) {
	_, err = c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		added, err = cs.addNetworks(ctx, networks)
		return err
	})
	return added, err
}

func (cs *changeSet) addNetworks(ctx context.Context, networks []model.Network) (added []model.Network, err error) {
	cidrs := make([]netip.Prefix, len(networks))
	for i := range networks {
		if networks[i].HasExpired(cs.now) {
			return nil, model.Invalid("expires_at", "must be in the future")
		}
		cidrs[i] = networks[i].CIDR
	}
	stored, err := cs.tx.NetworksWithCIDRs(ctx, cs.now, cidrs)
	if err != nil {
		return nil, err
	}
	listed := byCIDR(stored)
	for i := range networks {
		if listed[cidrs[i]] == nil {
			listed[cidrs[i]] = &networks[i]
			added = append(added, networks[i])
		}
	}
	return added, cs.putNetworks(ctx, added, nil)
}

// DeleteNetworksMatching removes the entries that a search finds. It fails unless it finds the expected number.
func (c *Control) DeleteNetworksMatching(ctx context.Context, actor model.Actor, search string, expected int64) error {
	_, err := c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		found, err := cs.tx.Networks(ctx, cs.now, model.ListParams{Search: search})
		if err != nil {
			return err
		}
		if int64(len(found)) != expected {
			return model.NewError(model.ErrStale, "the list of networks has changed")
		}
		return cs.deleteNetworks(ctx, found)
	})
	return err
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
		if err != nil {
			problems.Add(model.ItemPath("networks", i), err)
			continue
		}
		switch earlier, isRepeat := listed[network.CIDR]; {
		case network.HasExpired(cs.now):
			expired[network.CIDR] = true
		case !isRepeat:
			listed[network.CIDR] = network
			networks = append(networks, network)
		case earlier != network:
			problems.Add(model.ItemPath("networks", i)+".cidr", fmt.Errorf("%s is listed twice, with different fields; keep one", network.CIDR))
		}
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
	var (
		formers = byCIDR(stored)
		changed []model.Network
		changes []model.Change
	)
	for _, network := range networks {
		former, action := formers[network.CIDR], model.Create
		network.CreatedAt = cs.now
		if former != nil {
			network.ID, network.CreatedAt, action = former.ID, former.CreatedAt, model.Update
		}
		if fields, differs := describe.Compare(former, &network); differs {
			changed = append(changed, network)
			changes = append(changes, model.Change{Action: action, Kind: model.KindNetwork, Name: network.CIDR.String(), Fields: fields})
		}
	}
	if len(changed) == 0 {
		return nil
	}
	cs.Changes = append(cs.Changes, describe.SummarizeNetworks(changes)...)
	if err := cs.tx.UseFeature(ctx, model.FeatureNetworks); err != nil {
		return err
	}
	if err := cs.tx.SaveNetworks(ctx, changed); err != nil {
		return err
	}
	count, err := cs.tx.CountNetworks(ctx, cs.now, "")
	if err != nil {
		return err
	}
	if count > model.MaxNetworks {
		return model.Invalid("", fmt.Sprintf("at most %s networks can be listed, and this would make %s; remove some first",
			model.FormatAmount(model.MaxNetworks), model.FormatAmount(count)))
	}
	return nil
}

func (cs *changeSet) deleteNetworks(ctx context.Context, networks []model.Network) error {
	if len(networks) == 0 {
		return nil
	}
	ids, changes := make([]int64, len(networks)), make([]model.Change, len(networks))
	for i := range networks {
		ids[i] = networks[i].ID
		changes[i] = model.Change{Action: model.Delete, Kind: model.KindNetwork, Name: networks[i].CIDR.String(), Fields: describe.Diff(&networks[i], nil)}
	}
	cs.Changes = append(cs.Changes, describe.SummarizeNetworks(changes)...)
	return cs.tx.DeleteNetworks(ctx, cs.now, ids)
}

func byCIDR(networks []model.Network) map[netip.Prefix]*model.Network {
	index := make(map[netip.Prefix]*model.Network, len(networks))
	for i := range networks {
		index[networks[i].CIDR] = &networks[i]
	}
	return index
}
