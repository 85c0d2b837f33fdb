package report

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// maxBusiestAddresses is how many addresses the page of networks offers to block.
const maxBusiestAddresses = 10

// Networks lists the blocked and exempt networks, newest first.
func (r *Report) Networks(ctx context.Context, actor model.Actor, params model.ListParams) (List[model.Network], error) {
	return list(ctx, actor.MayView(), params, func(ctx context.Context, params model.ListParams) ([]model.Network, error) {
		return r.DB.Networks(ctx, r.Now(), params)
	})
}

// CountNetworks returns how many networks a search finds.
func (r *Report) CountNetworks(ctx context.Context, actor model.Actor, search string) (int64, error) {
	if err := actor.MayView(); err != nil {
		return 0, err
	}
	return r.DB.CountNetworks(ctx, r.Now(), search)
}

// BusyAddress is an IPv4 address or an IPv6 /64, with its estimated usage.
type BusyAddress struct {
	CIDR netip.Prefix
	model.Tally
	// Action is what the list of networks does with the address now.
	Action model.NetworkAction
	// HasTrustedProxy is set if the address is one of the operator's own proxies, or contains one.
	HasTrustedProxy bool
}

// BusiestAddresses returns the addresses with the most checks on the days that overlap the last 24 hours.
// That reads everyone's addresses, so the estimates may come from the cache. Their actions are current.
func (r *Report) BusiestAddresses(ctx context.Context, actor model.Actor) ([]BusyAddress, error) {
	if err := actor.MayView(); err != nil {
		return nil, err
	}
	if err := r.Catalog.Sync(ctx); err != nil { // A block that was made through another instance must show.
		return nil, err
	}
	// This page has no live updates, so it uses the cache only for a query that is slower than a page should wait.
	groups, err := r.busiestAddresses.get(ctx, r.maxPageWait(), struct{}{}, r.findBusiestAddresses)
	if err != nil {
		return nil, err
	}
	var busiest []BusyAddress
	for _, group := range groups[:min(len(groups), maxBusiestAddresses)] {
		cidr, err := model.ParseCIDR(group.Name)
		if err != nil {
			return nil, err
		}
		busiest = append(busiest, BusyAddress{
			CIDR: cidr, Tally: group.Tally, Action: r.Catalog.NetworkAction(cidr.Addr(), true, r.Now()),
			HasTrustedProxy: slices.ContainsFunc(r.Enforcer.TrustedProxies, cidr.Overlaps),
		})
	}
	return busiest, nil
}

func (r *Report) findBusiestAddresses(ctx context.Context) ([]model.Group, error) {
	groups, err := r.DB.TopCallers(ctx, model.Scope{}, model.ByAddress, r.PeriodOfLast(24*time.Hour))
	model.SortGroups(groups)
	return groups, err
}
