package report

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// Diagnosis says what failed, without the addresses and SQL of the error itself.
type Diagnosis struct {
	Message string
	// Outage says that a server behind Quotaline failed, and not Quotaline.
	Outage       bool
	PostgresDown bool
}

// Diagnose describes an error that was not the caller's doing. The context is that
// of the work which failed.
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
		return Diagnosis{Message: "this took too long, and was given up", Outage: true}
	case isNetwork, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return Diagnosis{Message: "a connection to the database or the counters was lost", Outage: true}
	}
	return Diagnosis{Message: "the server ran into an error of its own"}
}
