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
)

const probes = 5

var (
	allowedFigure   = regexp.MustCompile(`id="allowed">([^<]+)<`)
	remainingFigure = regexp.MustCompile(`id="rule-monthly".*?class="remaining">([^<]+)<`)
)

// timeFreshness measures from a check until a key's open page shows it: on a
// quiet instance, and while 10,000 keys take turns to send checks.
func timeFreshness(ctx context.Context, c *client) error {
	if err := probe(ctx, c, "quiet"); err != nil {
		return err
	}
	activeKeys, done := min(*accounts, 10_000), make(chan struct{})
	busy, ctx := errgroup.WithContext(ctx)
	busy.Go(func() error {
		for n := 0; ; n = (n + 1) % activeKeys {
			select {
			case <-done:
				return nil
			default:
			}
			if err := c.check(ctx, secretOf(accountName(n), 0)); err != nil {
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

// probe checks straight after an event, and then straight after the flush that
// showed the check before: the worst moments.
func probe(ctx context.Context, c *client, label string) error {
	stream, err := c.open(ctx, "GET", c.base+"/console/accounts/large/keys/key-0?range=90d", "", "text/event-stream")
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
		err = c.check(ctx, secretOf("large", 0))
		for checked, before := time.Now(), allowed; err == nil && allowed == before; {
			formerRemaining := remaining
			if allowed, remaining, err = next(); remaining != formerRemaining {
				remainingLag = max(remainingLag, time.Since(checked))
			}
			countLag = max(countLag, time.Since(checked))
		}
	}
	fmt.Printf("%s: remaining was at most %.1f s late, and the count %.1f s.\n", label, remainingLag.Seconds(), countLag.Seconds())
	return err
}
