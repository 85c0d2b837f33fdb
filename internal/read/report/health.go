package report

import (
	"context"
	"sync"
	"time"
)

const healthTimeout = 500 * time.Millisecond

// State is whether a server answers.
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

// Health asks both servers.
func (r *Report) Health(ctx context.Context) (health Health) {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	stateOf := func(ping func(context.Context) error) State {
		if ping(ctx) != nil {
			return Down
		}
		return Up
	}
	var asking sync.WaitGroup
	asking.Go(func() { health.Postgres = stateOf(r.DB.Ping) })
	health.Redis = stateOf(r.PingRedis)
	asking.Wait()
	return health
}
