package client

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/timing"
)

// pauses holds until when each host has asked to be left alone.
type pauses struct {
	mu   sync.Mutex
	ends map[string]time.Time
}

func (p *pauses) extend(host string, wait time.Duration) {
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

func (p *pauses) left(host string) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.ends[host])
}

// await adds jitter, so that the requests held do not all leave at one instant.
func (p *pauses) await(ctx context.Context, host string) error {
	for left := p.left(host); left > 0; left = p.left(host) {
		if err := timing.Sleep(ctx, left+backoff(0)); err != nil {
			return err
		}
	}
	return nil
}
