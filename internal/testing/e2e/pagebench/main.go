// Pagebench times every page that reads usage or shows a list, and the API's breakdowns of usage, on a
// database of 100,000 keys and ten million usage rows with their breakdowns. It then measures how far a
// live page lags behind a check.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/quotaline/quotaline/internal/storage/embedded"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

const (
	goal    = 200 * time.Millisecond
	samples = 9
	token   = "the-token-of-the-benchmark"
)

var pages = []string{
	"/console", "/console?range=24h", "/console?range=90d",
	"/console/plans", "/console/plans/basic", "/console/plans/basic/edit", "/console/plans/basic/edit?version=1",
	"/console/accounts", "/console/accounts?sort=cost", "/console/accounts?sort=plan", "/console/accounts?sort=newest",
	"/console/accounts?search=19999", "/console/accounts?page=400",
	"/console/keys", "/console/keys?sort=newest",
	"/console/keys?search=19999/", "/console/keys?search=nothing", "/console/keys?page=2000",
	"/console/accounts/large", "/console/accounts/large?range=24h", "/console/accounts/large?range=7d",
	"/console/accounts/large?range=30d", "/console/accounts/large?range=90d", "/console/accounts/large/usage.csv?range=30d",
	"/console/accounts/large/keys/key-0", "/console/accounts/large/keys/key-0?range=24h", "/console/accounts/large/keys/key-0?range=90d",
	"/console/accounts/large/limits", "/console/accounts/large/keys", "/console/accounts/large/billing", "/console/accounts/large/activity",
	"/console/accounts/large/top-up?rule=monthly", "/console/billing", "/console/billing?period=previous&page=400",
	"/console/accounts/large/edit", "/console/try?subject=large/key-0",
	"/console/networks", "/console/networks?search=10.1.2.3", "/console/networks?search=nothing",
	"/console/requests", "/console/tokens", "/console/operators", "/console/settings", "/console/audit", "/console/audit?search=nothing",
	"/portal", "/portal?range=24h", "/portal?range=30d", "/portal/keys", "/portal/keys/key-0", "/portal/plan",
}

// usageReads returns the API's history of a key, an account and everyone, by each dimension.
func usageReads() (paths []string) {
	monthAgo := "&from=" + time.Now().AddDate(0, 0, -30).Format(time.DateOnly)
	add := func(usage string, dimensions ...string) {
		paths = append(paths, usage, usage+"?by=endpoint"+monthAgo, usage+"?by=label:model"+monthAgo)
		for _, by := range dimensions {
			paths = append(paths, usage+"?by="+by)
		}
	}
	shared := []string{"endpoint", "key", "rule", "label:model", "label:model&label=project:project-0", "address", "user"}
	add("/api/v1/accounts/large/keys/key-0/usage", shared...)
	add("/api/v1/accounts/large/usage", shared...)
	add("/api/v1/usage", append(shared, "plan", "account")...)
	return paths
}

var joinLink = regexp.MustCompile(`(\S+/console/join/\S+)\n`)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "pagebench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	folder, err := os.MkdirTemp("", "quotaline-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	postgres, err := embedded.StartPostgres(ctx, filepath.Join(folder, "postgres"), slog.Default())
	if err != nil {
		return err
	}
	defer postgres.Stop()
	redis, err := embedded.StartRedis(ctx, filepath.Join(folder, "redis"), slog.Default())
	if err != nil {
		return err
	}
	defer redis.Stop()
	server, link, err := serve(ctx, folder, postgres.URL, redis.URL)
	if err != nil {
		return err
	}
	defer server.Kill()

	rows, err := fillUsage(ctx, postgres.URL)
	if err != nil {
		return err
	}
	fmt.Printf("%d keys, %d usage rows, %d of breakdowns and %d of callers; %d requests of each page\n\n",
		*accounts*keysPerAccount+largeKeys, rows.totals, rows.details, rows.callers, samples)
	client, err := signIn(ctx, link)
	if err != nil {
		return err
	}
	if err := awaitRankings(ctx, client); err != nil {
		return err
	}
	for _, paths := range [][]string{pages, usageReads()} {
		if err := timePages(ctx, client, paths); err != nil {
			return err
		}
	}
	return timeFreshness(ctx, client)
}

func serve(ctx context.Context, folder, databaseURL, redisURL string) (_ *launch.Process, link string, _ error) {
	binary, err := launch.Build(ctx)
	if err != nil {
		return nil, "", err
	}
	file := filepath.Join(folder, "config.yaml")
	if err := os.WriteFile(file, config(), 0o600); err != nil {
		return nil, "", err
	}
	cmd := exec.CommandContext(ctx, binary, "serve", "--listen", "127.0.0.1:0", "--config", file,
		"--database-url", databaseURL, "--redis-url", redisURL, "--admin-token", token)
	cmd.Env = launch.Environ()
	server, err := launch.Start(cmd)
	if err != nil {
		return nil, "", err
	}
	link, err = server.Await(ctx, joinLink)
	return server, link, err
}

// awaitRankings waits until the server has ranked the usage that was inserted directly into
// Postgres. An overview without rankings would be unrealistically fast.
func awaitRankings(ctx context.Context, c *client) error {
	for {
		overview, err := c.fetch(ctx, "GET", c.baseURL+"/api/v1/overview", "")
		if err != nil || bytes.Contains(overview, []byte(`"busiest_keys":[{`)) {
			return err
		}
		time.Sleep(time.Second)
	}
}

func timePages(ctx context.Context, c *client, paths []string) error {
	fmt.Printf("%8s %8s  page\n", "median", "slowest")
	var worst time.Duration
	for _, page := range paths {
		times := make([]time.Duration, samples)
		for i := range times {
			start := time.Now()
			if _, err := c.fetch(ctx, "GET", c.baseURL+page, ""); err != nil {
				return err
			}
			times[i] = time.Since(start).Round(time.Millisecond)
		}
		slices.Sort(times)
		worst = max(worst, times[samples/2])
		fmt.Printf("%8s %8s  %s\n", times[samples/2], times[samples-1], page)
	}
	fmt.Printf("\nThe slowest median is %s; the goal is under %s.\n\n", worst, goal)
	return nil
}
