// Bench measures GET /check on the real binary over loopback HTTP, beside a gin
// route that returns a constant and gin with one redis_rate call per window.
// The three take turns, so that a machine's drift falls on all of them alike.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// The least that Quotaline's rate should be, as a multiple of each baseline's.
const (
	goalOverGin       = 0.45
	goalOverRedisRate = 2.3
)

type schedule struct {
	rounds           int
	duration, warmUp time.Duration
}

func main() {
	var plan schedule
	flag.IntVar(&plan.rounds, "rounds", 5, "rounds for each server")
	flag.DurationVar(&plan.duration, "duration", 16*time.Second, "length of a round; a busy Quotaline flushes usage every 7s, so this holds two")
	flag.DurationVar(&plan.warmUp, "warm-up", 3*time.Second, "length of the round that does not count")
	baseline := flag.String("baseline", "", "serve this baseline instead; the benchmark passes it to itself")
	redisAddress := flag.String("redis", "", "the Redis of -baseline")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *baseline != "" {
		err = serveBaseline(ctx, *baseline, *redisAddress)
	} else {
		err = run(ctx, plan)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, plan schedule) error {
	if plan.rounds < 1 || plan.duration <= 0 || plan.warmUp <= 0 {
		return errors.New("-rounds, -duration and -warm-up must be above zero")
	}
	var stage stage
	defer stage.close()
	if err := stage.open(ctx); err != nil {
		return err
	}
	fmt.Printf("%d connections, %d keys of %d accounts, %d windows; %d rounds of %s; %d CPUs, %s/%s, %s\n\n",
		connections, keyCount, keyCount/keysPerAccount, len(windows), plan.rounds, plan.duration,
		runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())

	fmt.Printf(rowFormat, "checks/s", bareGin, redisRate, "quotaline", "usage stored within the round")
	if _, err := stage.playRound(ctx, "warm-up", plan.warmUp); err != nil {
		return err
	}
	rounds := make([]round, plan.rounds)
	for n := range rounds {
		var err error
		if rounds[n], err = stage.playRound(ctx, fmt.Sprint("round ", n+1), plan.duration); err != nil {
			return err
		}
	}

	medians := round{
		gin:       median(rounds, func(r round) float64 { return r.gin }),
		redisRate: median(rounds, func(r round) float64 { return r.redisRate }),
		quotaline: median(rounds, func(r round) float64 { return r.quotaline }),
		stored:    median(rounds, func(r round) float64 { return r.stored }),
	}
	medians.print("median")
	fmt.Printf("\nEvery answer was a 200, none was degraded, and Postgres counted all %d checks.\n", stage.ledger.sent)
	printRatio(bareGin, medians.quotaline/medians.gin, goalOverGin)
	printRatio(redisRate, medians.quotaline/medians.redisRate, goalOverRedisRate)
	return nil
}

func median(rounds []round, figure func(round) float64) float64 {
	values := make([]float64, len(rounds))
	for n, r := range rounds {
		values[n] = figure(r)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func printRatio(baseline string, ratio, goal float64) {
	verdict := "met"
	if ratio < goal {
		verdict = "MISSED"
	}
	fmt.Printf("quotaline / %-10s  %.2f  (goal %.2f: %s)\n", baseline, ratio, goal, verdict)
}
