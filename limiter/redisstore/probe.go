package redisstore

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// probe runs the script with no operations. Like a check, that fails on a replica
// and on a server that is loading or out of memory. It names a key that the server
// holds, since serverless Redis refuses a script without keys.
func (l *lane) probe(ctx context.Context, otherKeys ...string) error {
	keys := append([]string{l.store.sealOf(l)}, otherKeys...)
	err := script.Run(ctx, l.client, keys, 0, "", "", "", "").Err()
	switch {
	case err == nil, isRedirect(err): // a server that redirects is up
		return nil
	case redis.HasErrorPrefix(err, "Error compiling script"):
		err = fmt.Errorf("version 7.0 or later is needed: %w", err)
	}
	return l.describe(err)
}

// ping is [lane.probe] with a key from a second slot, unless the URL names a cluster.
// Concurrent checks share one script, which a server in cluster mode would refuse.
func (l *lane) ping(ctx context.Context) error {
	if l.cluster != nil {
		return l.probe(ctx)
	}
	return l.probe(ctx, l.store.prefix+"{probe}")
}

func isRedirect(err error) bool {
	_, moved := redis.IsMovedError(err)
	_, ask := redis.IsAskError(err)
	return moved || ask
}
