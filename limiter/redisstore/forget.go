package redisstore

import (
	"context"
	"strings"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

const keysPerScan = 1000

var patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// Forget deletes everything stored for the given accounts: the counters of their
// keys, users and addresses, their reservations, idempotency keys, meters and balances. It
// scans each primary once, however many accounts are named.
func (s *Store) Forget(ctx context.Context, accounts ...string) error {
	tags := make(map[string]bool, len(accounts))
	for _, account := range accounts {
		tags[s.prefix+"{a:"+string(kernel.AppendEscaped(nil, account))] = true
	}
	return s.forEachPrimary(ctx, func(sh *shard) (err error) {
		for cursor := uint64(0); ; {
			cursor, err = s.forgetPage(ctx, sh, cursor, tags)
			if err != nil {
				return sh.wrapError(err)
			}
			if cursor == 0 {
				return nil
			}
		}
	})
}

func (s *Store) forgetPage(ctx context.Context, sh *shard, cursor uint64, tags map[string]bool) (next uint64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, s.dialTimeout())
	defer cancel()
	keys, next, err := sh.client.Scan(ctx, cursor, patternEscaper.Replace(s.prefix)+"{a:*", keysPerScan).Result()
	if err != nil {
		return 0, err
	}
	commands := sh.client.Pipeline()
	for _, key := range keys {
		if tag, _, _ := strings.Cut(key, "}"); tags[tag] {
			commands.Unlink(ctx, key) // A cluster rejects a command whose keys span slots.
		}
	}
	_, err = commands.Exec(ctx)
	return next, err
}
