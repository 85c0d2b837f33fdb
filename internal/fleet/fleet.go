// Package fleet lets the instances know of each other, through heartbeats in Postgres.
package fleet

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/quotaline/quotaline/internal/postgres"
)

const (
	interval = 3 * time.Second
	// Overdue is the silence after which an instance counts as gone.
	Overdue = 5 * interval
)

// Beat sends an instance's heartbeats until ctx ends, and then signs it off.
// Failures are dropped: the catalog reports an outage, and the next beat mends it.
func Beat(ctx context.Context, db *postgres.DB, name string) {
	id := rand.Text()
	send := func(statement func(context.Context) error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), interval)
		defer cancel()
		_ = statement(ctx)
	}
	defer send(func(ctx context.Context) error { return db.Leave(ctx, id) })
	for ctx.Err() == nil {
		send(func(ctx context.Context) error { return db.Beat(ctx, id, name) })
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
}
