package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// sampleInterval is also the most by which the samples can miss a peak of lateness.
const sampleInterval = 500 * time.Millisecond

// sample is the state of an instance at one moment of a load.
type sample struct {
	elapsed  time.Duration
	answered int
	// lateness is the age of the oldest answered check that the history lacks.
	lateness time.Duration
	// backlogRows wait in the instance's memory, and the unfolded batches and their rows in Postgres.
	backlogRows, unfoldedBatches, unfoldedRows float64
	residentBytes, goroutines                  float64
}

func (s sample) secondsLate() float64 { return s.lateness.Seconds() }

func (s sample) waitingRows() float64 { return s.backlogRows + s.unfoldedRows }

func (s sample) residentMB() float64 { return s.residentBytes / 1e6 }

type samples []sample

func (ss samples) max(figure func(sample) float64) (largest float64) {
	for _, s := range ss {
		largest = max(largest, figure(s))
	}
	return largest
}

func (ss samples) mean(figure func(sample) float64) float64 {
	var sum float64
	for _, s := range ss {
		sum += figure(s)
	}
	return sum / float64(len(ss))
}

// growth returns a figure's mean in the second half of the samples, over its mean in the first.
func (ss samples) growth(figure func(sample) float64) float64 {
	return ss[len(ss)/2:].mean(figure) / ss[:len(ss)/2].mean(figure)
}

// monitor sends single checks to a fresh instance, with no pause for Postgres to catch up, and prints
// each minute's rate and peaks. It returns once every check is stored.
func (q *quotaline) monitor(b *testing.B, w workload) samples {
	b.Helper()
	answers := &answerLog{start: time.Now()}
	w.onResponse = answers.add
	wait := w.start(b, q.address)

	fmt.Println("    minute  checks/s  seconds late  backlog rows  unfolded batches  MB resident  goroutines")
	all, ticks := samples{}, time.Tick(sampleInterval)
	var last sample
	for minute := 1; minute <= int(w.length/time.Minute); minute++ {
		first, before := len(all), last
		for len(all) == first || last.elapsed < scaled(time.Duration(minute)*time.Minute) {
			<-ticks
			last = q.sample(b, answers)
			all = append(all, last)
		}
		printMinute(minute, float64(last.answered-before.answered)/(last.elapsed-before.elapsed).Seconds(), all[first:])
	}
	q.decided += int64(wait().decisions)
	q.waitUntilStored(b)
	return all
}

func printMinute(minute int, rate float64, ss samples) {
	fmt.Printf("    %6d  %8.0f  %12.1f  %12.0f  %16.0f  %11.0f  %10.0f\n", minute, rate, ss.max(sample.secondsLate),
		ss.max(func(s sample) float64 { return s.backlogRows }), ss.max(func(s sample) float64 { return s.unfoldedBatches }),
		ss.max(sample.residentMB), ss.max(func(s sample) float64 { return s.goroutines }))
}

func (q *quotaline) sample(b *testing.B, answers *answerLog) sample {
	b.Helper()
	// Everyone's rows are few, and change in one transaction with those of the keys.
	counts := testenv.Query[[]int](b, q.database, `
		SELECT ARRAY[
			(SELECT coalesce(sum(requests), 0) FROM usage_details_with_recent WHERE account_id = 0 AND plan_id = '' AND grain = 86400),
			count(*), coalesce(sum(size), 0)
		]::bigint[] FROM usage_batches`)[0]
	s := sample{elapsed: time.Since(answers.start), unfoldedBatches: float64(counts[1]), unfoldedRows: float64(counts[2])}
	s.answered, s.lateness = answers.count(), answers.lateness(counts[0], s.elapsed)

	scraped := metrics(q.get(b, "/metrics"))
	s.backlogRows = scraped.value(b, "quotaline_usage_backlog_rows")
	s.residentBytes, s.goroutines = scraped.value(b, "process_resident_memory_bytes"), scraped.value(b, "go_goroutines")
	return s
}
