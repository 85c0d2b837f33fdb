// Package redisstore keeps a limiter's counters in Redis 7.0 or later, where
// any number of processes can share them.
package redisstore

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// DefaultTimeout is how long a check waits by default for a silent Redis.
const DefaultTimeout = 250 * time.Millisecond

// Store decides each check in one atomic Lua call, on Redis's clock.
//
// Checks that arrive while a call is in flight leave together in the next one.
// Nothing waits on a timer, so a lone check pays one round trip. A call is
// never sent twice: when its reply is lost, its checks were charged once or
// not at all.
type Store struct {
	client  *redis.Client
	prefix  string
	timeout time.Duration
	queue   *queue
	stopped chan struct{}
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

// Open returns a store for a redis://, rediss:// or unix:// URL as go-redis
// reads it, except that the store sets the timeouts and retries. It connects
// on first use; call [Store.Ping] to find out sooner, and [Store.Close] when done.
func Open(redisURL string, options ...Option) (*Store, error) {
	s := &Store{prefix: "ql:", timeout: DefaultTimeout, queue: newQueue(), stopped: make(chan struct{})}
	for _, option := range options {
		option(s)
	}
	switch {
	case s.timeout <= 0:
		return nil, errors.New("the Redis timeout must be above zero")
	case strings.ContainsAny(s.prefix, "{}"):
		return nil, errors.New("the Redis key prefix cannot contain braces")
	}
	settings, err := parseURL(redisURL)
	if err != nil {
		return nil, fmt.Errorf("invalid Redis URL: %w", err)
	}
	// go-redis would re-send a script that Redis may already have run.
	settings.MaxRetries, settings.DialerRetries = -1, 1
	// Each call's context carries the only deadline.
	settings.ContextTimeoutEnabled = true
	settings.ReadTimeout, settings.WriteTimeout = -1, -1
	settings.DialTimeout = max(s.timeout, time.Second)
	settings.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	s.client = redis.NewClient(settings)
	go s.sendBatches()
	return s, nil
}

func parseURL(redisURL string) (*redis.Options, error) {
	scheme, _, hasScheme := strings.Cut(redisURL, "://")
	switch {
	case !hasScheme:
		return nil, errors.New("write it as redis://host:6379")
	case strings.HasSuffix(scheme, "+cluster"), strings.HasSuffix(scheme, "+sentinel"):
		return nil, errors.New("clusters and Sentinel are not supported yet; use redis:// with one server")
	}
	settings, err := redis.ParseURL(redisURL)
	if _, malformed := errors.AsType[*url.Error](err); malformed { // its text would repeat the password
		return nil, errors.New("it is malformed; percent-encode special characters in the password")
	}
	return settings, err
}

// Ping reports whether Redis answers and can run the store's script.
func (s *Store) Ping(ctx context.Context) error {
	err := script.Load(ctx, s.client).Err()
	if redis.HasErrorPrefix(err, "Error compiling script") {
		err = fmt.Errorf("version 7.0 or later is needed: %w", err)
	}
	if err != nil {
		return fmt.Errorf("redis at %s: %w", s.client.Options().Addr, err)
	}
	return nil
}

// Close answers the checks that are waiting, then disconnects.
func (s *Store) Close() error {
	s.queue.close()
	<-s.stopped
	return s.client.Close()
}

// Remote implements limiter.Store.
func (*Store) Remote() bool { return true }

// Apply implements limiter.Store.
func (s *Store) Apply(ctx context.Context, op *kernel.Op) error {
	waiting := newWaiter(ctx, op)
	if err := s.queue.push(waiting); err != nil {
		return err
	}
	select {
	case err := <-waiting.done:
		op.Now, op.Verdict, op.Terms.Receipt = waiting.op.Now, waiting.op.Verdict, waiting.op.Terms.Receipt
		op.States = append(op.States[:0], waiting.op.States...)
		waiting.release()
		return err
	case <-ctx.Done():
		return ctx.Err() // the sender may still use the waiter, so it is not released
	}
}

// sendBatches is the group commit: one call at a time, each with all that waits.
func (s *Store) sendBatches() {
	defer close(s.stopped)
	var (
		next     batch
		deadline time.Time
		failing  bool
	)
	for {
		idled, open := s.queue.popInto(&next)
		if !open {
			return
		}
		// Checks that queued behind a failed call have already spent that time.
		if idled || !failing {
			deadline = time.Now().Add(s.timeout)
		}
		err := s.send(&next, deadline)
		failing = err != nil
		next.finish(err)
		if failing && !time.Now().Before(deadline) {
			s.queue.failAll(err)
			failing = false
		}
	}
}

func (s *Store) send(b *batch, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	// Run falls back to EVAL only on NOSCRIPT, when nothing has been charged.
	reply, err := script.Run(ctx, s.client, b.keysWith(s.prefix), b.arguments()...).Text()
	if err != nil {
		return fmt.Errorf("redis: %w", err)
	}
	return b.decode(reply)
}
