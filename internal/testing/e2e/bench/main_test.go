package bench

import (
	"flag"
	"log"
	"testing"
	"time"
)

var (
	rounds  = flag.Int("rounds", 3, "the number of trials for each server")
	pace    = flag.Float64("pace", 1, "scales the duration of every trial")
	profile = flag.String("profile", "", "write Quotaline's CPU profile of an extra trial to this file")

	baseline      = flag.String("baseline", "", "serve this baseline instead; the benchmarks pass it to themselves")
	baselineRedis = flag.String("redis", "", "the Redis of -baseline")
)

// These are the durations of trials.
const (
	shortTrial = 4 * time.Second
	// longTrial is for many active keys. It spans two folds of their usage, which come about every
	// 6 s, and two of the release's flushes, which come every 7 s.
	longTrial = 15 * time.Second
)

func scaled(length time.Duration) time.Duration {
	return time.Duration(float64(length) * *pace)
}

func TestMain(m *testing.M) {
	flag.Parse()
	if *baseline != "" {
		log.Fatal(serveBaseline(*baseline, *baselineRedis))
	}
	m.Run()
}
