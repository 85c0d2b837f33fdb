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
	onMainPort := allKeys(longTrial)
	onMainPort.onMainPort = true
	results := alternate(b, entry{startGin(b), allKeys(shortTrial)}, entry{q, allKeys(longTrial)},
		entry{startRelease(b, rules(1)), allKeys(longTrial)}, entry{q, onMainPort}, entry{startGinWithRedis(b, redisRate), allKeys(shortTrial)})
	gin, ours, released, mainPort, theirs := results[0], results[1], results[2], results[3], results[4]
	printRatio("checks a second, over bare gin's", ours, gin, trial.rate, atLeast(0.55))
	printRatio("checks a second, over the latest release's", ours, released, trial.rate, atLeast(1))
	printRatio("the release's, over bare gin's", released, gin, trial.rate, noGoal)
	printRatio("on the main port, over bare gin's", mainPort, gin, trial.rate, atLeast(0.35))
	printRatio("checks a second, over redis_rate's", ours, theirs, trial.rate, atLeast(3))
	printRatio("the release's, over redis_rate's", released, theirs, trial.rate, noGoal)
	printRatio("µs of Redis CPU a check, over redis_rate's", ours, theirs, trial.redisTime, atMost(0.2))
	printRatio("µs of the server's CPU a check, over the release's", ours, released, trial.serverTime, noGoal)
	printCPUShares("this build", ours)
	printCPUShares("the release", released)
	printCPUShares("bare gin", gin)
	q.profile(b, allKeys(longTrial))

	redis, full := q.redis[0].Client, q.redisInfo(b, "Memory", "used_memory")
	require.GreaterOrEqual(b, redis.DBSize(b.Context()).Val(), int64(activeKeys*0.99))
	require.NoError(b, redis.FlushAll(b.Context()).Err())
	printFigure("bytes of Redis memory a key", (full-q.redisInfo(b, "Memory", "used_memory"))/activeKeys, atMost(200))
}

func BenchmarkHotKey(b *testing.B) {
	plan := rules(10_000)
	compareWithGinAndRelease(b, startQuotaline(b, plan), startRelease(b, plan), checks(0, 1, allowed, shortTrial), atLeast(0.75))
}

func BenchmarkHotKeyOverItsLimit(b *testing.B) {
	plan := rules(1) + "      - {name: spent, limit: 1, window: 366d}\n"
	q, release := startQuotaline(b, plan), startRelease(b, plan)
	once := checks(0, 1, allowed, time.Second)
	once.connections = 1
	once.rate = 1
	q.run(b, once)
	release.run(b, once)
	results := compareWithGinAndRelease(b, q, release, checks(0, 1, refused, shortTrial), atLeast(0.9))
	printFigure("Redis calls for 100 checks", results.median(func(t trial) float64 { return 100 * t.redisCallsPerCheck() }), atMost(1))
}

func BenchmarkSynced(b *testing.B) {
	compareWithGin(b, startQuotaline(b, rules(1, "consistency: synced")), allKeys(longTrial), atLeast(0.7))
}

func BenchmarkUnknownKeys(b *testing.B) {
	q, flood := startQuotaline(b, rules(1)), checks(activeKeys, activeKeys, unknown, shortTrial)
	results := compareWithGin(b, q, flood, atLeast(0.8))
	printFigure("Redis calls in a turn", results.median(func(t trial) float64 { return t.redis.calls }), atMost(0))

	// An idle instance polls Postgres too, so the flood is compared with an equally long pause.
	transactions := func(during func()) float64 {
		const query = "SELECT sum(xact_commit + xact_rollback)::float FROM pg_stat_database"
		before := testenv.Query[float64](b, q.database, query)[0]
		during()
		return testenv.Query[float64](b, q.database, query)[0] - before
	}
	printFigure("Postgres transactions in a turn", transactions(func() { flood.generate(b, q.address) }), noGoal)
	printFigure("Postgres transactions in a pause as long", transactions(func() { time.Sleep(scaled(shortTrial)) }), noGoal)
}

func BenchmarkBatchesOf100(b *testing.B) {
	compareWithGin(b, startQuotaline(b, rules(1)), batches(100), atLeast(1))
}

func BenchmarkOneConnection(b *testing.B) {
	q, alone := startQuotaline(b, rules(1)), allKeys(shortTrial)
	alone.connections = 1
	results := alternate(b, entry{startGinWithRedis(b, oneScript), alone}, entry{q, alone}, entry{startRelease(b, rules(1)), alone}, entry{startGin(b), alone})
	script, ours, released, gin := results[0], results[1], results[2], results[3]
	printRatio("µs of median latency, over gin's with one script", ours, script, percentile(50), atMost(1.3))
	printRatio("the release's, over gin's with one script", released, script, percentile(50), noGoal)
	printRatio("µs of median latency, over bare gin's", ours, gin, percentile(50), noGoal)
	printRatio("µs of Redis CPU a check, over the one script's", ours, script, trial.redisTime, noGoal)
	q.profile(b, alone)
}

func BenchmarkTailAtHalfCapacity(b *testing.B) {
	q, steady := startQuotaline(b, rules(1)), allKeys(longTrial)
	steady.rate = q.run(b, steady).rate() / 2
	results := alternate(b, entry{startGin(b), steady}, entry{q, steady})
	printFigure("checks a second", steady.rate, noGoal)
	for _, share := range []float64{50, 99, 99.9} {
		printRatio(fmt.Sprintf("µs at p%g, over bare gin's at that rate", share), results[1], results[0], percentile(share), noGoal)
	}
}

func BenchmarkAlgorithm(b *testing.B) {
	for _, algorithm := range []string{"fixed_window", "sliding_log", "token_bucket", "leaky_bucket"} {
		b.Run(algorithm, func(b *testing.B) {
			multiplier := 1
			if algorithm == "leaky_bucket" {
				multiplier = 1_000_000 // otherwise the trial would measure the bucket's delays
			}
			results := compareWithGin(b, startQuotaline(b, rules(multiplier, "algorithm: "+algorithm)), allKeys(longTrial), noGoal)
			printFigure("µs of Redis CPU a check", results.median(trial.redisTime), noGoal)
		})
	}
}
