package redisstore

import (
	"context"
	"strings"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

const keysPerScan = 1000

var patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// Forget deletes all that is stored under some accounts: the counters of their
// keys, users and addresses, their reservations and their idempotency keys. It
// scans each primary once, however many accounts are named.
func (s *Store) Forget(ctx context.Context, accounts ...string) error {
	tags := make(map[string]bool, len(accounts))
	for _, account := range accounts {
		tags[s.prefix+"{a:"+string(kernel.AppendEscaped(nil, account))] = true
	}
	return s.askAll(ctx, func(l *lane) (err error) {
		for cursor := uint64(0); ; {
			if cursor, err = s.forgetSome(ctx, l, cursor, tags); err != nil {
				return l.describe(err)
			} else if cursor == 0 {
				return nil
			}
		}
	})
}

func (s *Store) forgetSome(ctx context.Context, l *lane, cursor uint64, tags map[string]bool) (next uint64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, s.dialTimeout())
	defer cancel()
	keys, next, err := l.client.Scan(ctx, cursor, patternEscaper.Replace(s.prefix)+"{a:*", keysPerScan).Result()
	if err != nil {
		return 0, err
	}
	pipeline := l.client.Pipeline()
	for _, key := range keys {
		if tag, _, _ := strings.Cut(key, "}"); tags[tag] {
			pipeline.Unlink(ctx, key) // singly, since a cluster refuses a command that spans slots
		}
	}
	_, err = pipeline.Exec(ctx)
	return next, err
}
