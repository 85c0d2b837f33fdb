package report

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/jobs/fleet"
	"github.com/quotaline/quotaline/internal/model"
)

// Overview is the state of the whole installation.
type Overview struct {
	ChecksPerSecond float64             `json:"checks_per_second" doc:"Allowed checks and 429s, over the last few seconds"`
	History         History             `json:"usage"`
	RankedSince     time.Time           `json:"ranked_since" doc:"The start of the UTC day that the two rankings cover"`
	Busiest         []RankedKey         `json:"busiest_keys"`
	MostRefused     []RankedKey         `json:"most_refused_keys"`
	NearQuota       []NearQuota         `json:"near_quota"`
	Health          Health              `json:"health"`
	Instances       []model.Instance    `json:"instances"`
	Progress        model.SetupProgress `json:"-"`
	// SpendCurrency is the currency of the unit "spend", or "" if no plan has prices.
	SpendCurrency model.Currency `json:"-"`
}

// Overview returns the installation's state, with its usage in the latest period of that length.
func (r *Report) Overview(ctx context.Context, actor model.Actor, length time.Duration) (Overview, error) {
	if err := actor.MayView(); err != nil {
		return Overview{}, err
	}
	candidates, err := r.rankingCandidates.get(ctx, r.findRankingCandidates)
	if err != nil {
		return Overview{}, err
	}
	today := r.today()
	o := Overview{RankedSince: today.Start}
	if candidates.anyPriced {
		o.SpendCurrency = candidates.currency
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { o.NearQuota, err = r.nearQuota(ctx, candidates); return err })
	group.Go(func() (err error) {
		o.Busiest, o.MostRefused, err = r.rankKeys(ctx, candidates.keys, today)
		return err
	})
	group.Go(func() (err error) {
		o.History, err = r.History(ctx, Subject{}, r.PeriodOfLast(length), Breakdown{})
		return err
	})
	group.Go(func() (err error) {
		o.Instances, err = r.DB.Instances(ctx, fleet.HeartbeatTimeout)
		if err == nil {
			o.ChecksPerSecond, err = r.checksPerSecond(ctx, o.Instances)
		}
		return err
	})
	group.Go(func() (err error) { o.Progress, err = r.DB.SetupProgress(ctx); return err })
	o.Health = r.Health(ctx)
	err = group.Wait()
	return o, err
}

// checksPerSecond sums the rates that the live instances report.
func (r *Report) checksPerSecond(ctx context.Context, instances []model.Instance) (sum float64, _ error) {
	for _, instance := range instances {
		switch {
		case !instance.Alive:
		case instance.ChecksPerSecond == nil:
			return r.recordedChecksPerSecond(ctx)
		default:
			sum += *instance.ChecksPerSecond
		}
	}
	return sum, nil
}

// recordedChecksPerSecond averages the recorded usage of the last one to two minutes. It is the
// fallback while an older instance, which reports no rate, is running.
func (r *Report) recordedChecksPerSecond(ctx context.Context) (float64, error) {
	recent, err := r.History(ctx, Subject{}, r.PeriodOfLast(2*time.Minute), Breakdown{})
	return float64(recent.Total()) / r.Now().Sub(recent.From).Seconds(), err
}
