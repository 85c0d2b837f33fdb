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
	"syscall"
	"time"

	"github.com/quotaline/quotaline/internal/storage/embedded"
	"github.com/quotaline/quotaline/internal/testing/e2e/benchdata"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

const (
	goal    = 200 * time.Millisecond
	samples = 9
	token   = "the-token-of-the-benchmark"
)

var (
	size     = benchdata.SizeFlags()
	keep     = flag.Bool("keep", false, "leave Postgres and Redis running afterwards, to study a slow page")
	joinLink = regexp.MustCompile(`(\S+/console/join/\S+)\n`)
)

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

	client, err := signIn(ctx, link)
	if err != nil {
		return err
	}
	if err := addCredits(ctx, client); err != nil {
		return err
	}
	rows, err := size.Fill(ctx, postgres.URL)
	if err != nil {
		return err
	}
	fmt.Printf("%d keys, %d usage rows, %d of breakdowns, %d of callers and %d of mail; %d requests of each page\n\n",
		size.Keys(), rows.Totals, rows.Details, rows.Callers, rows.Mail, samples)
	if err := awaitRankings(ctx, client); err != nil {
		return err
	}
	for _, paths := range [][]string{pages(), usageReads()} {
		if err := timePages(ctx, client, paths); err != nil {
			return err
		}
	}
	if err := timeFreshness(ctx, client); err != nil || !*keep {
		return err
	}
	server.Kill()
	fmt.Printf("\nUntil you press Ctrl-C, serve this data with --database-url '%s' --redis-url '%s'\n", postgres.URL, redis.URL)
	<-ctx.Done()
	return nil
}

func serve(ctx context.Context, folder, databaseURL, redisURL string) (_ *launch.Process, link string, _ error) {
	binary, err := launch.Build(ctx)
	if err != nil {
		return nil, "", err
	}
	file := filepath.Join(folder, "config.yaml")
	if err := os.WriteFile(file, size.Config(), 0o600); err != nil {
		return nil, "", err
	}
	cmd := exec.CommandContext(ctx, binary, "serve", "--listen", "127.0.0.1:0", "--config", file,
		"--database-url", databaseURL, "--redis-url", redisURL, "--admin-token", token, "--smtp-url", "log")
	cmd.Env = launch.Environ()
	server, err := launch.Start(cmd)
	if err != nil {
		return nil, "", err
	}
	link, err = server.Await(ctx, joinLink)
	return server, link, err
}

// addCredits gives each prepaid account from $1 to $100, so that about one in ten has a low balance.
func addCredits(ctx context.Context, c *client) error {
	for n := range size.Accounts {
		if !benchdata.IsPrepaid(n) {
			continue
		}
		credit := fmt.Sprintf(`{"id": "first", "amount": "$%d"}`, 1+n/10%100)
		if _, err := c.fetch(ctx, "POST", c.baseURL+"/api/v1/accounts/"+benchdata.AccountName(n)+"/credits", credit); err != nil {
			return err
		}
	}
	return nil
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
