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

// pacer delays requests until a limiter allows them.
type pacer struct {
	limits   *limiter.Limiter
	template limiter.Request

	mu    sync.Mutex
	freed chan struct{} // closed and replaced when a slot is freed
}

// permit is the permission to make one attempt.
type permit struct {
	// release frees the attempt's concurrency slots. It is nil if the attempt holds none.
	release func()
	// expectedWait is the longest wait that the pacer's own rules would lead a server to ask for.
	expectedWait time.Duration
}

func (p permit) releaseSlots() {
	if p.release != nil {
		p.release()
	}
}

func (p *pacer) wait(r *http.Request, maxWait time.Duration) (permit, error) {
	ctx := r.Context()
	request := p.template
	request.Route = cmp.Or(r.Method, http.MethodGet) + " " + cmp.Or(r.URL.EscapedPath(), "/")
	request.Subject = cmp.Or(request.Subject, limiter.Subject{Account: r.URL.Host})
	for ctx.Err() == nil {
		freed := p.freedSignal()
		// The check must not be cancelled midway, or it could take a slot that is never freed.
		decision, err := p.limits.Check(context.WithoutCancel(ctx), request)
		switch {
		case err != nil:
			return permit{}, fmt.Errorf("client: pacing: %w", err)
		case decision.Allowed:
			return p.grantPermit(ctx, decision)
		case decision.Reason == limiter.CostExceedsLimit:
			return permit{}, fmt.Errorf("%w: the rule %q never allows this request", ErrLimited, decision.Binding().Rule.Name)
		case decision.Reason == limiter.BalanceExhausted:
			return permit{}, fmt.Errorf("%w: the balance does not cover this request", ErrLimited)
		case decision.RetryAfter > maxWait:
			return permit{}, fmt.Errorf("%w: the request would wait %s", ErrLimited, wire.FormatWait(decision.RetryAfter))
		}
		select {
		case <-time.After(decision.RetryAfter):
		case <-freed:
		case <-ctx.Done():
		}
	}
	return permit{}, context.Cause(ctx)
}

// grantPermit holds an allowed request's slots, and waits out the decision's delay.
func (p *pacer) grantPermit(ctx context.Context, decision *limiter.Decision) (granted permit, err error) {
	if binding := decision.Binding(); binding != nil && binding.Remaining == 0 {
		granted.expectedWait = binding.ResetAfter + time.Second // headers round up
	}
	if decision.Reservation != nil {
		granted.release = p.holdSlots(ctx, decision.Reservation)
	}
	if err = timing.Sleep(ctx, decision.Delay); err != nil {
		granted.releaseSlots()
	}
	return granted, err
}

// holdSlots renews a reservation until release is called. It ignores store errors, because a slot that
// cannot be freed expires anyway.
func (p *pacer) holdSlots(ctx context.Context, reservation *limiter.Reservation) (release func()) {
	ttl := cmp.Or(p.template.TTL, limiter.DefaultTTL)
	stopRenewing := timing.Renew(ctx, ttl, func(ctx context.Context) { _, _ = p.limits.Extend(ctx, reservation, ttl) })
	free := sync.OnceFunc(func() {
		stopRenewing()
		_, _ = p.limits.Settle(context.WithoutCancel(ctx), reservation, limiter.Final{})
		p.notifyFreed()
	})
	// Cancelling the request frees its slots even if the response body is never closed.
	stopWatching := context.AfterFunc(ctx, free)
	return func() {
		stopWatching()
		free()
	}
}

func (p *pacer) freedSignal() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.freed
}

func (p *pacer) notifyFreed() {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.freed)
	p.freed = make(chan struct{})
}

// releaseOnClose calls release when body is closed. The body of a 101 response stays writable.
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
