package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

var errSharedSessions = errors.New("the connections go through a pooler in transaction or statement mode, " +
	"which breaks LISTEN, prepared statements and the lock on migrations; " +
	"connect directly, or set pool_mode = session for this database")

// requireSessionPooling fails unless each of two connections keeps its own server process.
func requireSessionPooling(ctx context.Context, config *pgx.ConnConfig) error {
	const connections, queries = 2, 3
	processes := map[int32]bool{}
	for n := range connections {
		conn, err := pgx.ConnectConfig(ctx, config)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		for range queries {
			var process int32
			if err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&process); err != nil {
				return err
			}
			processes[process] = true
			if len(processes) != n+1 {
				return errSharedSessions
			}
		}
	}
	return nil
}
