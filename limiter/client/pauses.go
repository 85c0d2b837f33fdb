package client

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/timing"
)

// hostPauses records, for each host, the time before which no request may be sent to it.
type hostPauses struct {
	mu   sync.Mutex
	ends map[string]time.Time
}

func (p *hostPauses) extend(host string, wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ends == nil {
		p.ends = map[string]time.Time{}
	}
	now := time.Now()
	maps.DeleteFunc(p.ends, func(_ string, end time.Time) bool { return end.Before(now) })
	if end := now.Add(wait); end.After(p.ends[host]) {
		p.ends[host] = end
	}
}

func (p *hostPauses) remaining(host string) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.ends[host])
}

// wait blocks while host is paused. It adds jitter, so that waiting requests do not resume at once.
func (p *hostPauses) wait(ctx context.Context, host string) error {
	for remaining := p.remaining(host); remaining > 0; remaining = p.remaining(host) {
		if err := timing.Sleep(ctx, remaining+backoff(0)); err != nil {
			return err
		}
	}
	return nil
}
