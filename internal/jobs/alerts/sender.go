package alerts

import (
	"context"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/periodic"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// claimLease is longer than making and saving an attempt, with a margin for clock skew.
const claimLease = 2 * time.Minute

// Sender makes the queued deliveries, to webhooks and by mail, each at least once.
type Sender struct {
	DB *postgres.DB
	// CheckAddress returns an error for an address that webhooks may not reach.
	CheckAddress func(netip.Addr) error
	// Mailer is nil if this instance sends no mail.
	Mailer *Mailer
	Now    func() time.Time
	Log    *slog.Logger
}

// Run delivers until ctx ends, and then finishes the attempts in progress.
func (s *Sender) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	if s.Mailer != nil {
		workers.Go(func() { serveQueues(ctx, s, s.DB.MailQueuesDue, s.mailNext) })
	}
	client := newClient(s.CheckAddress)
	defer client.CloseIdleConnections()
	serveQueues(ctx, s, s.DB.WebhooksDue, func(ctx context.Context, webhookID int64) (bool, error) { return s.deliverNext(ctx, client, webhookID) })
}

// serveQueues drains each queue that has something due on a goroutine of its own, so that a slow one delays no other.
func serveQueues[Queue comparable](
	ctx context.Context, s *Sender,
	listDue func(context.Context, time.Time) ([]Queue, error), attemptNext func(context.Context, Queue) (found bool, _ error),
) {
	var (
		workers sync.WaitGroup
		busy    sync.Map
	)
	defer workers.Wait()
	drain := func(queue Queue) {
		defer busy.Delete(queue)
		for ctx.Err() == nil {
			found, err := attemptNext(ctx, queue)
			if err != nil {
				s.Log.Error("cannot update a delivery; it will be retried", "cause", err)
			}
			if err != nil || !found {
				return
			}
		}
	}
	dispatch := func(ctx context.Context) error {
		due, err := listDue(ctx, s.Now())
		for _, queue := range due {
			if _, running := busy.LoadOrStore(queue, true); !running {
				workers.Go(func() { drain(queue) })
			}
		}
		return err
	}
	periodic.Job{Do: dispatch, ErrorMessage: "cannot list due deliveries"}.Run(ctx, s.Log)
}
