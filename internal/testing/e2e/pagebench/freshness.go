package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/testing/e2e/benchdata"
)

const probes = 5

var (
	allowedFigure   = regexp.MustCompile(`id="allowed">([^<]+)<`)
	remainingFigure = regexp.MustCompile(`id="rule-monthly".*?class="remaining">([^<]+)<`)
)

// timeFreshness measures the time from a check until the key's open page shows it. It does so on an
// idle instance, and again while 10,000 keys send checks in turn.
func timeFreshness(ctx context.Context, c *client) error {
	if err := probe(ctx, c, "quiet"); err != nil {
		return err
	}
	activeKeys := min(size.Accounts, 10_000)
	done := make(chan struct{})
	busy, ctx := errgroup.WithContext(ctx)
	busy.Go(func() error {
		for n := 0; ; n = (n + 1) % activeKeys {
			select {
			case <-done:
				return nil
			default:
			}
			if err := c.check(ctx, benchdata.Secret(benchdata.AccountName(n), 0)); err != nil {
				return err
			}
		}
	})
	busy.Go(func() error {
		defer close(done)
		return probe(ctx, c, fmt.Sprint(activeKeys, " active keys"))
	})
	return busy.Wait()
}

// probe sends checks at the worst moments: first right after a stream event, and then right after
// the flush that showed the previous check.
func probe(ctx context.Context, c *client, label string) error {
	stream, err := c.open(ctx, "GET", c.baseURL+"/console/accounts/large/keys/key-0?range=90d", "", "text/event-stream")
	if err != nil {
		return err
	}
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 1<<20)
	next := func() (allowed, remaining string, _ error) {
		for lines.Scan() {
			if a, r := allowedFigure.FindStringSubmatch(lines.Text()), remainingFigure.FindStringSubmatch(lines.Text()); a != nil && r != nil {
				return a[1], r[1], nil
			}
		}
		return "", "", cmp.Or(lines.Err(), io.ErrUnexpectedEOF)
	}

	var countLag, remainingLag time.Duration
	allowed, remaining, err := next()
	for i := 0; i < probes && err == nil; i++ {
		err = c.check(ctx, benchdata.Secret("large", 0))
		for checked, before := time.Now(), allowed; err == nil && allowed == before; {
			previousRemaining := remaining
			allowed, remaining, err = next()
			if remaining != previousRemaining {
				remainingLag = max(remainingLag, time.Since(checked))
			}
			countLag = max(countLag, time.Since(checked))
		}
	}
	fmt.Printf("%s: remaining was at most %.1f s late, and the count %.1f s.\n", label, remainingLag.Seconds(), countLag.Seconds())
	return err
}
