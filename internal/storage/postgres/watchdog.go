package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/singleflight"
)

// probeInterval is how long an operation runs before each probe of Postgres.
const probeInterval = 3 * time.Second

// ErrUnresponsive is the cause of a context that a [Watchdog] has cancelled.
var ErrUnresponsive = errors.New("postgres has stopped answering")

// Watchdog distinguishes a Postgres that is frozen or unreachable from one that is only slow. A
// timeout cannot do that, because a large export may legitimately take minutes.
type Watchdog struct {
	DB *DB

	probes singleflight.Group
}

// Watch returns a context that ends with [ErrUnresponsive] once Postgres has stopped answering.
func (w *Watchdog) Watch(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(probeInterval, func() {
		for ctx.Err() == nil {
			if w.isUnresponsive() {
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

// isUnresponsive opens its own connection, because the pool's connections may all be busy. An error
// from the server, such as "too many connections", counts as a response.
func (w *Watchdog) isUnresponsive() bool {
	_, err, _ := w.probes.Do("", func() (any, error) {
		ctx := context.Background() // the connection's configuration sets a timeout
		conn, err := pgconn.ConnectConfig(ctx, &w.DB.pool.Config().ConnConfig.Config)
		if err != nil {
			return nil, err
		}
		return nil, conn.Close(ctx)
	})
	return err != nil && pgErrorOf(err) == nil
}
