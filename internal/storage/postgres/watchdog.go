package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/singleflight"
)

// probeInterval is how long work goes on before Postgres is asked whether it lives.
const probeInterval = 3 * time.Second

// ErrUnresponsive is the cause of a context that a [Watchdog] has ended.
var ErrUnresponsive = errors.New("postgres has stopped answering")

// Watchdog tells a Postgres that is frozen or cut off from one that is only slow.
// A timeout could not: a large export may rightly take minutes.
type Watchdog struct {
	DB *DB

	probes singleflight.Group
}

// Watch returns a context that ends with [ErrUnresponsive] once Postgres has stopped answering.
func (w *Watchdog) Watch(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(probeInterval, func() {
		for ctx.Err() == nil {
			if w.isSilent() {
				cancel(ErrUnresponsive)
			}
			select {
			case <-ctx.Done():
			case <-time.After(probeInterval):
			}
		}
	})
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// isSilent opens a connection of its own, since those of the pool may all be busy.
// A refusal, as for too many connections, is an answer too.
func (w *Watchdog) isSilent() bool {
	_, err, _ := w.probes.Do("", func() (any, error) {
		ctx := context.Background() // the configuration has a timeout
		conn, err := pgconn.ConnectConfig(ctx, &w.DB.pool.Config().ConnConfig.Config)
		if err != nil {
			return nil, err
		}
		return nil, conn.Close(ctx)
	})
	return err != nil && pgErrorOf(err) == nil
}
