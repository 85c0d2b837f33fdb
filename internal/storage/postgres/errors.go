package postgres

import (
	"errors"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// IsUnreachable reports whether Postgres could not be reached, or is starting or stopping.
func IsUnreachable(err error) bool {
	_, notConnected := errors.AsType[*pgconn.ConnectError](err)
	return notConnected || errors.Is(err, ErrUnresponsive) || errors.Is(err, pgconn.ErrConnClosed) ||
		hasCode(err, pgerrcode.AdminShutdown, pgerrcode.CrashShutdown, pgerrcode.CannotConnectNow)
}

// IsDiskFull reports whether Postgres has run out of space.
func IsDiskFull(err error) bool {
	return hasCode(err, pgerrcode.DiskFull)
}

// IsReadOnly reports whether a write went to a standby or another read-only server.
func IsReadOnly(err error) bool {
	return hasCode(err, pgerrcode.ReadOnlySQLTransaction)
}

// IsQueryFailure reports whether Postgres answered with an error.
func IsQueryFailure(err error) bool {
	return pgErrorOf(err) != nil
}

func hasCode(err error, codes ...string) bool {
	failure := pgErrorOf(err)
	return failure != nil && slices.Contains(codes, failure.Code)
}

func pgErrorOf(err error) *pgconn.PgError {
	failure, _ := errors.AsType[*pgconn.PgError](err)
	return failure
}
