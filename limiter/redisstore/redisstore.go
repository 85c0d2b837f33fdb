// Package redisstore keeps a limiter's counters in Redis 7.0 or later, or in
// Valkey, where any number of processes can share them.
package redisstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// DefaultTimeout is how long a check waits by default for a silent Redis.
const DefaultTimeout = 250 * time.Millisecond

// Store decides each check in one atomic Lua call, on Redis's clock.
//
// Checks that arrive during a call are sent together in the next one.
// Nothing waits on a timer, so a single check takes one round trip. A call is
// never sent twice: when its reply is lost, its checks were charged once or
// not at all.
//
// After three failed calls in a row a server counts as down. Its checks then fail
// at once, until it answers one of the store's own probes. In a cluster, each
// primary has a queue of its own, and is up or down by itself.
type Store struct {
	prefix  string
	source  string // where checkpoints are restored from
	timeout time.Duration
	observe func(Call)
	target  target
	servers topology
}

// topology knows which server holds a record.
type topology interface {
	route(record []byte) (_ *shard, slot uint16)
	// primaries returns the shards of the servers that hold records.
	primaries() []*shard
	// discover finds the primaries, if they are not known yet.
	discover(ctx context.Context) error
	close() error
}

// Call describes one round trip to a server.
type Call struct {
	Server     string
	Operations int
	Took       time.Duration
	Err        error
}

// Option configures a [Store].
type Option func(*Store)

// WithTimeout sets the longest that a check waits for a Redis that has stopped
// answering.
func WithTimeout(timeout time.Duration) Option {
	return func(s *Store) { s.timeout = timeout }
}

// WithPrefix sets the start of every key's name, "ql:" by default. Stores with
// different prefixes share nothing.
func WithPrefix(prefix string) Option {
	return func(s *Store) { s.prefix = prefix }
}

// WithObserver calls observe after each round trip. The next round trip waits until it returns.
func WithObserver(observe func(Call)) Option {
	return func(s *Store) { s.observe = observe }
}

// Open returns a store for one of these URLs, in which rediss can replace redis
// to use TLS:
//
//	redis://user:password@host:6379/0    or unix:///path
//	redis+cluster://user:password@host:6379?addr=other:6379
//	redis+sentinel://host:26379?addr=other:26379&master_name=main&password=secret
//
// Other URL options are those of go-redis, except that the store sets the timeouts and
// retries, and never reads from a replica. It connects on first use; call
// [Store.Ping] to connect sooner, and [Store.Close] when done.
func Open(redisURL string, options ...Option) (_ *Store, err error) {
	s := &Store{prefix: "ql:", timeout: DefaultTimeout, observe: func(Call) {}}
	for _, option := range options {
		option(s)
	}
	switch {
	case s.timeout <= 0:
		return nil, errors.New("the Redis timeout must be above zero")
	case strings.ContainsAny(s.prefix, "{}"):
		return nil, errors.New("the Redis key prefix cannot contain braces")
	}
	s.servers, err = s.connect(redisURL)
	if err != nil {
		return nil, fmt.Errorf("invalid Redis URL: %w", err)
	}
	return s, nil
}

// Close answers the checks that are waiting, then disconnects.
func (s *Store) Close() error {
	return s.servers.close()
}

// Apply implements limiter.Store.
func (s *Store) Apply(ctx context.Context, op *kernel.Op) error {
	sh, w := s.route(ctx, op)
	return sh.apply(w)
}

// route returns an operation's shard, and a waiter for it.
func (s *Store) route(ctx context.Context, op *kernel.Op) (*shard, *waiter) {
	sh, slot := s.servers.route(op.Records[0])
	w := waiters.Get().(*waiter)
	w.ctx, w.op, w.slot = ctx, op, slot
	return sh, w
}

// Attach hands the store's internal methods to limiter.New. Like [Store.Apply], it takes an
// internal type, so only a limiter can call it.
func (s *Store) Attach(to *kernel.Remote) {
	*to = remote{s}
}

// remote keeps what only a limiter needs out of the store's public methods.
type remote struct {
	*Store
}

func (r remote) ApplyAll(ctx context.Context, ops []*kernel.Op) []error {
	started := make([]*waiter, len(ops))
	for i, op := range ops {
		sh, w := r.route(ctx, op)
		sh.queue.push(w)
		started[i] = w
	}
	errs := make([]error, len(ops))
	for i, w := range started {
		errs[i] = w.wait()
		if errs[i] != nil {
			sh, _ := r.servers.route(ops[i].Records[0])
			sh.failures.Add(1)
		}
	}
	return errs
}

func (r remote) Down(record []byte) error {
	sh, _ := r.servers.route(record)
	return sh.queue.downError()
}

func (r remote) Restored(ctx context.Context) func(record []byte) bool {
	markers := r.readMarkers(ctx)
	return func(record []byte) bool {
		owner, _ := r.servers.route(record)
		return slices.ContainsFunc(markers, func(m restoreMarker) bool { return m.shard == owner && !m.needsRestore })
	}
}
