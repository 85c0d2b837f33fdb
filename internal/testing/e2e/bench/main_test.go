package bench

import (
	"flag"
	"log"
	"testing"
	"time"
)

var (
	rounds  = flag.Int("rounds", 3, "turns that each server gets")
	pace    = flag.Float64("pace", 1, "scales the length of every turn")
	profile = flag.String("profile", "", "write Quotaline's CPU profile of an extra turn to this file")

	baseline      = flag.String("baseline", "", "serve this baseline instead; the benchmarks pass it to themselves")
	baselineRedis = flag.String("redis", "", "the Redis of -baseline")
)

// The lengths of turns.
const (
	brief = 4 * time.Second
	// twoFlushes is for many active keys, whose usage is flushed every 7 s.
	twoFlushes = 15 * time.Second
)

func scaled(length time.Duration) time.Duration {
	return time.Duration(float64(length) * *pace)
}

func TestMain(m *testing.M) {
	if flag.Parse(); *baseline != "" {
		log.Fatal(serveBaseline(*baseline, *baselineRedis))
	}
	m.Run()
}
