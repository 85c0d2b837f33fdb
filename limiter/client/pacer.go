package client

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/timing"
)

// pacer holds requests back until a limiter allows them.
type pacer struct {
	limits   *limiter.Limiter
	template limiter.Request

	mu    sync.Mutex
	freed chan struct{} // closed and replaced when a slot is freed
}

func newPacer(limits *limiter.Limiter, template limiter.Request) *pacer {
	return &pacer{limits: limits, template: template, freed: make(chan struct{})}
}

// turn is the permission to make one attempt.
type turn struct {
	// release frees its slots, and is nil if it has none.
	release func()
	// foreseen is the longest pause that the pacer's own rules account for.
	foreseen time.Duration
}

func (t turn) end() {
	if t.release != nil {
		t.release()
	}
}

func (p *pacer) await(r *http.Request, maxWait time.Duration) (turn, error) {
	ctx, request := r.Context(), p.template
	request.Route = cmp.Or(r.Method, http.MethodGet) + " " + cmp.Or(r.URL.EscapedPath(), "/")
	request.Subject = cmp.Or(request.Subject, limiter.Subject{Account: r.URL.Host})
	for ctx.Err() == nil {
		freed := p.nextFreed()
		// A check that is abandoned midway could take a slot that nobody frees.
		decision, err := p.limits.Check(context.WithoutCancel(ctx), request)
		switch {
		case err != nil:
			return turn{}, fmt.Errorf("client: pacing: %w", err)
		case decision.Allowed:
			return p.proceed(ctx, decision)
		case decision.Reason == limiter.CostExceedsLimit:
			return turn{}, fmt.Errorf("%w: the rule %q never allows this request", ErrLimited, decision.Binding().Rule.Name)
		case decision.RetryAfter > maxWait:
			return turn{}, fmt.Errorf("%w: the request would wait %s", ErrLimited, wire.FormatWait(decision.RetryAfter))
		}
		select {
		case <-time.After(decision.RetryAfter):
		case <-freed:
		case <-ctx.Done():
		}
	}
	return turn{}, context.Cause(ctx)
}

// proceed holds an allowed request's slots, and serves its delay.
func (p *pacer) proceed(ctx context.Context, decision *limiter.Decision) (granted turn, err error) {
	if binding := decision.Binding(); binding != nil && binding.Remaining == 0 {
		granted.foreseen = binding.ResetAfter + time.Second // headers round up
	}
	if decision.Reservation != nil {
		granted.release = p.hold(ctx, decision.Reservation)
	}
	if err = timing.Sleep(ctx, decision.Delay); err != nil {
		granted.end()
	}
	return granted, err
}

// hold drops errors: a slot that the store cannot free expires by itself.
func (p *pacer) hold(ctx context.Context, reservation *limiter.Reservation) (release func()) {
	ttl := cmp.Or(p.template.TTL, limiter.DefaultTTL)
	stop := timing.Renew(ctx, ttl, func(ctx context.Context) { _, _ = p.limits.Extend(ctx, reservation, ttl) })
	free := sync.OnceFunc(func() {
		stop()
		_, _ = p.limits.Settle(context.WithoutCancel(ctx), reservation, limiter.Final{})
		p.announceFreed()
	})
	// A request that is cancelled is over, whether or not its body gets closed.
	forget := context.AfterFunc(ctx, free)
	return func() {
		forget()
		free()
	}
}

func (p *pacer) nextFreed() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.freed
}

func (p *pacer) announceFreed() {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.freed)
	p.freed = make(chan struct{})
}

// releaseOnClose keeps the body of a 101, which is the connection, writable.
func releaseOnClose(body io.ReadCloser, release func()) io.ReadCloser {
	releasing := &releasingBody{body, release}
	if writer, upgraded := body.(io.Writer); upgraded {
		return struct {
			io.ReadCloser
			io.Writer
		}{releasing, writer}
	}
	return releasing
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b *releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
