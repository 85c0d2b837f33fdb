package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func BenchmarkExact(b *testing.B) {
	q := startQuotaline(b, rules(1))
	onMainPort := allKeys(twoFlushes)
	onMainPort.onMainPort = true
	played := alternate(b, entry{startGin(b), allKeys(brief)}, entry{q, allKeys(twoFlushes)},
		entry{startRelease(b, rules(1)), allKeys(twoFlushes)}, entry{q, onMainPort}, entry{startRedisRate(b), allKeys(brief)})
	gin, ours, released, mainPort, theirs := played[0], played[1], played[2], played[3], played[4]
	showRatio("checks a second, over bare gin's", ours, gin, turn.rate, atLeast(0.55))
	showRatio("checks a second, over the latest release's", ours, released, turn.rate, atLeast(1))
	showRatio("on the main port, over bare gin's", mainPort, gin, turn.rate, noGoal)
	showRatio("on the main port, over the latest release's", mainPort, released, turn.rate, noGoal)
	showRatio("checks a second, over redis_rate's", ours, theirs, turn.rate, atLeast(3))
	showRatio("µs of Redis CPU a check, over redis_rate's", ours, theirs, turn.redisTime, atMost(0.2))
	q.profile(b, allKeys(twoFlushes))

	redis, full := q.redis[0].Client, q.redisInfo(b, "Memory", "used_memory")
	require.GreaterOrEqual(b, redis.DBSize(b.Context()).Val(), int64(activeKeys*0.99))
	require.NoError(b, redis.FlushAll(b.Context()).Err())
	show("bytes of Redis memory a key", (full-q.redisInfo(b, "Memory", "used_memory"))/activeKeys, atMost(200))
}

func BenchmarkHotKey(b *testing.B) {
	againstGin(b, startQuotaline(b, rules(10_000)), checks(0, 1, allowed, brief), atLeast(0.6))
}

func BenchmarkHotKeyOverItsLimit(b *testing.B) {
	q := startQuotaline(b, rules(1)+"      - {name: spent, limit: 1, window: 366d}\n")
	once := checks(0, 1, allowed, time.Second)
	once.connections, once.rate = 1, 1
	q.play(b, once)
	played := againstGin(b, q, checks(0, 1, refused, brief), atLeast(0.75))
	show("Redis calls for 100 checks", played.median(func(t turn) float64 { return 100 * t.redis.calls / float64(t.decisions) }), atMost(1))
}

func BenchmarkSynced(b *testing.B) {
	againstGin(b, startQuotaline(b, rules(1, "consistency: synced")), allKeys(twoFlushes), atLeast(0.7))
}

func BenchmarkUnknownKeys(b *testing.B) {
	q, flood := startQuotaline(b, rules(1)), checks(activeKeys, activeKeys, unknown, brief)
	played := againstGin(b, q, flood, atLeast(0.8))
	show("Redis calls in a turn", played.median(func(t turn) float64 { return t.redis.calls }), atMost(0))

	// An idle instance polls Postgres too, so the flood is set beside a pause.
	transactions := func(during func()) float64 {
		const query = "SELECT sum(xact_commit + xact_rollback)::float FROM pg_stat_database"
		before := testenv.Query[float64](b, q.database, query)[0]
		during()
		return testenv.Query[float64](b, q.database, query)[0] - before
	}
	show("Postgres transactions in a turn", transactions(func() { flood.generate(b, q.address) }), noGoal)
	show("Postgres transactions in a pause as long", transactions(func() { time.Sleep(scaled(brief)) }), noGoal)
}

func BenchmarkBatchesOf100(b *testing.B) {
	againstGin(b, startQuotaline(b, rules(1)), batches(100), atLeast(1))
}

func BenchmarkOneConnection(b *testing.B) {
	q, alone := startQuotaline(b, rules(1)), allKeys(brief)
	alone.connections = 1
	played := alternate(b, entry{startGin(b), alone}, entry{q, alone})
	showRatio("µs of median latency, over bare gin's", played[1], played[0], percentile(50), atMost(3))
	q.profile(b, alone)
}

func BenchmarkTailAtHalfCapacity(b *testing.B) {
	q, steady := startQuotaline(b, rules(1)), allKeys(twoFlushes)
	steady.rate = q.play(b, steady).rate() / 2
	played := alternate(b, entry{startGin(b), steady}, entry{q, steady})
	show("checks a second", steady.rate, noGoal)
	for _, share := range []float64{50, 99, 99.9} {
		showRatio(fmt.Sprintf("µs at p%g, over bare gin's at that rate", share), played[1], played[0], percentile(share), noGoal)
	}
}

func BenchmarkAlgorithm(b *testing.B) {
	for _, algorithm := range []string{"fixed_window", "sliding_log", "token_bucket", "leaky_bucket"} {
		b.Run(algorithm, func(b *testing.B) {
			times := 1
			if algorithm == "leaky_bucket" {
				times = 1_000_000 // or the turn would measure its delays
			}
			played := againstGin(b, startQuotaline(b, rules(times, "algorithm: "+algorithm)), allKeys(twoFlushes), noGoal)
			show("µs of Redis CPU a check", played.median(turn.redisTime), noGoal)
		})
	}
}
