package report

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const healthTimeout = 500 * time.Millisecond

// State says whether a server responds.
type State string

// The states.
const (
	Up   State = "up"
	Down State = "down"
)

// Health is the state of the servers behind this instance. Anyone may see it.
type Health struct {
	Postgres State `json:"postgres"`
	Redis    State `json:"redis"`
}

// Health pings Postgres and Redis concurrently.
func (r *Report) Health(ctx context.Context) (health Health) {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	stateOf := func(ping func(context.Context) error) State {
		if ping(ctx) != nil {
			return Down
		}
		return Up
	}
	var group sync.WaitGroup
	group.Go(func() { health.Postgres = stateOf(r.DB.Ping) })
	health.Redis = stateOf(r.PingRedis)
	group.Wait()
	return health
}

// Diagnosis says what failed, without revealing the addresses or SQL in the original error.
type Diagnosis struct {
	Message      string
	Outage       bool // Postgres or Redis failed, rather than Quotaline itself.
	PostgresDown bool
}

// Diagnose describes an error that the caller did not cause. Pass the context of the work that failed.
func Diagnose(ctx context.Context, err error) Diagnosis {
	_, isNetwork := errors.AsType[net.Error](err)
	switch {
	case postgres.IsUnreachable(err), postgres.IsUnreachable(context.Cause(ctx)):
		return Diagnosis{Message: "the database cannot be reached", Outage: true, PostgresDown: true}
	case postgres.IsDiskFull(err):
		return Diagnosis{Message: "the database's disk is full", Outage: true}
	case postgres.IsReadOnly(err):
		return Diagnosis{Message: "the database is read-only", Outage: true}
	case postgres.IsQueryFailure(err):
		return Diagnosis{Message: "the database rejected a query", Outage: true}
	case errors.Is(err, context.DeadlineExceeded):
		return Diagnosis{Message: "the operation took too long and was canceled", Outage: true}
	case isNetwork, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return Diagnosis{Message: "a connection to the database or the counters was lost", Outage: true}
	}
	return Diagnosis{Message: "the server ran into an internal error"}
}
