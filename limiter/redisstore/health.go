package redisstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// Server is a primary as the store last knew it.
type Server struct {
	// Name is its address or, behind Sentinels, their name for it.
	Name string
	// Waiting is the number of operations in its queue.
	Waiting int
	// Down is why its checks fail without being sent, if they do.
	Down error
}

// Servers lists the primaries, and asks none of them.
func (s *Store) Servers() (servers []Server) {
	for _, l := range s.servers.primaries() {
		servers = append(servers, Server{Name: l.name, Waiting: l.queue.len(), Down: l.queue.refusal()})
	}
	return servers
}

// Ping reports whether every primary answers and can run the store's script. If
// the URL is for another kind of server than it names, the error has the right one.
func (s *Store) Ping(ctx context.Context) error {
	return s.askAll(ctx, func(l *lane) error { return l.ping(ctx) })
}

// CheckEviction returns an error for each primary whose maxmemory-policy lets it
// drop counters, which then start from zero. It passes one that will not say.
func (s *Store) CheckEviction(ctx context.Context) error {
	return s.askAll(ctx, func(l *lane) error {
		policy := l.client.InfoMap(ctx, "memory").Item("Memory", "maxmemory_policy")
		if policy == "" || policy == "noeviction" {
			return nil
		}
		return l.describe(fmt.Errorf("its maxmemory-policy is %s; set it to noeviction", policy))
	})
}

// askAll asks the primaries side by side.
func (s *Store) askAll(ctx context.Context, ask func(*lane) error) error {
	if err := s.servers.discover(ctx); err != nil {
		return err
	}
	var asking sync.WaitGroup
	lanes := s.servers.primaries()
	errs := make([]error, len(lanes))
	for i, l := range lanes {
		asking.Go(func() { errs[i] = ask(l) })
	}
	asking.Wait()
	return errors.Join(errs...)
}
