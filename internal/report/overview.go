package report

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/fleet"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/postgres"
	"github.com/quotaline/quotaline/limiter"
)

const (
	ranked          = 5
	quotaCandidates = 40
)

type (
	// RankedKey is a key with its tally of one day.
	RankedKey = postgres.RankedKey
	// Instance is a process that has sent heartbeats.
	Instance = postgres.Instance
)

// Overview is the state of the whole installation.
type Overview struct {
	ChecksPerSecond float64           `json:"checks_per_second" doc:"Over the last one to two minutes"`
	History         History           `json:"usage"`
	RankedSince     time.Time         `json:"ranked_since" doc:"The start of the UTC day that the two rankings cover"`
	Busiest         []RankedKey       `json:"busiest_keys"`
	MostRefused     []RankedKey       `json:"most_refused_keys"`
	NearQuota       []NearQuota       `json:"near_quota"`
	Health          Health            `json:"health"`
	Instances       []Instance        `json:"instances"`
	Progress        postgres.Progress `json:"-"`
}

// NearQuota is an account that has used four fifths of a quota, or more.
type NearQuota struct {
	Account string `json:"account"`
	Rule    string `json:"rule"`
	Used    int64  `json:"used"`
	Limit   int64  `json:"limit"`
}

// Share returns how much of the limit is used.
func (n NearQuota) Share() float64 {
	return float64(n.Used) / float64(n.Limit)
}

// Overview returns the installation's state, with its usage of that length.
func (r *Report) Overview(ctx context.Context, actor model.Actor, length time.Duration) (Overview, error) {
	if err := actor.MayView(); err != nil {
		return Overview{}, err
	}
	o := Overview{RankedSince: r.Now().UTC().Truncate(24 * time.Hour)}
	reading, ctx := errgroup.WithContext(ctx)
	read := func(part func() error) { reading.Go(part) }
	read(func() (err error) { o.NearQuota, err = r.nearQuota(ctx); return err })
	read(func() (err error) { o.Busiest, err = r.DB.BusiestKeys(ctx, o.RankedSince, ranked); return err })
	read(func() (err error) { o.MostRefused, err = r.DB.MostRefusedKeys(ctx, o.RankedSince, ranked); return err })
	read(func() (err error) { o.History, err = r.history(ctx, model.Scope{}, r.Last(length)); return err })
	read(func() (err error) { o.ChecksPerSecond, err = r.checksPerSecond(ctx); return err })
	read(func() (err error) { o.Instances, err = r.DB.Instances(ctx, fleet.Overdue); return err })
	read(func() (err error) { o.Progress, err = r.DB.Progress(ctx); return err })
	o.Health = r.Health(ctx)
	err := reading.Wait()
	return o, err
}

func (r *Report) checksPerSecond(ctx context.Context) (float64, error) {
	recent, err := r.history(ctx, model.Scope{}, r.Last(2*time.Minute))
	return float64(recent.Total()) / r.Now().Sub(recent.From).Seconds(), err
}

// nearQuota lets recorded usage name the candidates, and their counters decide.
func (r *Report) nearQuota(ctx context.Context) ([]NearQuota, error) {
	plans, err := r.DB.Plans(ctx, Page{})
	if err != nil {
		return nil, err
	}
	ids, err := r.DB.HeaviestSpenders(ctx, smallestQuotas(plans), r.Now(), quotaCandidates)
	if err != nil {
		return nil, err
	}
	var candidates []Subject
	for _, id := range ids {
		if found, exists := r.Catalog.ByScope(model.Scope{AccountID: id}); exists {
			candidates = append(candidates, Subject{found})
		}
	}
	near := []NearQuota{}
	standings, err := r.standingsOfAll(ctx, candidates)
	if errors.Is(err, model.ErrUnavailable) { // the overview's health says so
		return near, nil
	}
	for i, candidate := range candidates {
		for _, s := range standings[i] {
			if rule := candidate.Plan().Rule(s.Name); rule != nil && isAccountQuota(rule) && s.Limit > 0 && (Meter{Standing: &s}).NearLimit() {
				near = append(near, NearQuota{Account: candidate.Account().Name, Rule: s.Name, Used: s.Used, Limit: s.Limit})
			}
		}
	}
	slices.SortFunc(near, func(a, b NearQuota) int {
		return cmp.Or(cmp.Compare(b.Share(), a.Share()), cmp.Compare(a.Account, b.Account))
	})
	return near[:min(len(near), 2*ranked)], err
}

func isAccountQuota(rule *model.Rule) bool {
	return rule.IsQuota() && rule.Per == limiter.PerAccount
}

func smallestQuotas(plans []model.PlanVersion) (quotas []postgres.PlanQuota) {
	for _, plan := range plans {
		smallest := map[model.Window]int64{}
		for _, rule := range plan.Rules {
			if limit, seen := smallest[rule.Window]; isAccountQuota(&rule) && (!seen || rule.Limit < limit) {
				smallest[rule.Window] = rule.Limit
			}
		}
		for window, limit := range smallest {
			quotas = append(quotas, postgres.PlanQuota{Plan: plan.Name, Daily: window == model.Window(limiter.Day), Limit: limit})
		}
	}
	return quotas
}
