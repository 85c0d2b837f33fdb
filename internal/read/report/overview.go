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
	ChecksPerSecond float64          `json:"checks_per_second" doc:"Allowed checks and 429s, over the last few seconds"`
	History         History          `json:"usage"`
	RankedSince     time.Time        `json:"ranked_since" doc:"The start of the UTC day that the two rankings cover"`
	Busiest         []RankedKey      `json:"busiest_keys"`
	MostRefused     []RankedKey      `json:"most_refused_keys"`
	NearQuota       []NearQuota      `json:"near_quota"`
	Health          Health           `json:"health"`
	Instances       []model.Instance `json:"instances"`
}

// Overview returns the installation's state, with its usage in the last hour.
func (r *Report) Overview(ctx context.Context, actor model.Actor) (Overview, error) {
	if err := actor.MayView(); err != nil {
		return Overview{}, err
	}
	today := r.today()
	o := Overview{RankedSince: today.Start}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { o.NearQuota, err = r.nearQuota(ctx); return err })
	group.Go(func() (err error) { o.Busiest, o.MostRefused, err = r.rankKeys(ctx, today); return err })
	group.Go(func() (err error) { o.History, err = r.LastHour(ctx, Subject{}); return err })
	group.Go(func() (err error) { o.Instances, o.ChecksPerSecond, err = r.instancesWithRate(ctx); return err })
	o.Health = r.Health(ctx)
	err := group.Wait()
	return o, err
}

func (r *Report) instancesWithRate(ctx context.Context) (_ []model.Instance, checksPerSecond float64, _ error) {
	instances, err := r.DB.Instances(ctx, fleet.HeartbeatTimeout)
	if err != nil {
		return nil, 0, err
	}
	checksPerSecond, err = r.checksPerSecond(ctx, instances)
	return instances, checksPerSecond, err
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
