package redisstore

import (
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

// mayHaveRun reports whether a failed script call may have charged counters. If it
// certainly has not, the limiter charges the quotas later, so a wrong "false" would charge
// them twice. The script cannot have run in two cases:
//
//   - The call was never written to a connection.
//   - The server rejected it without starting the script, as with OOM, READONLY or LOADING.
//
// A timeout or a broken connection after the write leaves the outcome unknown.
func mayHaveRun(wasWritten bool, err error) bool {
	if !wasWritten {
		return false
	}
	reply, isReply := errors.AsType[redis.Error](err)
	return !isReply || isScriptError(reply)
}

// isScriptError reports whether an error was raised inside a running script, which may
// already have written keys. Redis and Valkey append the place to every such error, as
// in "WRONGTYPE ... script: <sha>, on @user_script:12", and offer no other sign of it.
func isScriptError(reply redis.Error) bool {
	return strings.Contains(reply.Error(), "user_script")
}

// trackedArgument is an argument that records whether its command was written.
//
// A go-redis error does not say that: a timeout looks the same during the handshake as after
// the write, and no hook runs between the two. But a pipeline calls MarshalBinary only from
// proto.Writer.WriteArg, after it has an initialised connection and before it has sent the
// whole command. So if MarshalBinary was not called, the server did not get the command.
// delivery_test.go checks this against the version of go-redis in use.
type trackedArgument struct {
	value      []byte
	wasWritten bool
}

func (a *trackedArgument) MarshalBinary() ([]byte, error) {
	a.wasWritten = true
	return a.value, nil
}
