package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

type runner interface {
	run(b *testing.B, w workload) trial
}

// entry is a server and the workload to send to it.
type entry struct {
	runner
	workload
}

// trials holds the results of one entry, with one trial for each round.
type trials []trial

// alternate runs the entries one after another in each round, after a warm-up round.
func alternate(b *testing.B, entries ...entry) []trials {
	b.Helper()
	for _, e := range entries {
		e.length = time.Second
		e.run(b, e.workload)
	}
	results := make([]trials, len(entries))
	for range *rounds {
		for i, e := range entries {
			results[i] = append(results[i], e.run(b, e.workload))
		}
	}
	return results
}

// compareWithGin alternates a workload with bare gin, and prints the ratio of their rates.
func compareWithGin(b *testing.B, q *quotaline, w workload, goal goal) trials {
	b.Helper()
	results := alternate(b, entry{startGin(b), allKeys(shortTrial)}, entry{q, w})
	printRatio("decisions a second, over bare gin's requests", results[1], results[0], trial.rate, goal)
	q.profile(b, w)
	return results[1]
}

// compareWithGinAndRelease is like [compareWithGin], and also prints the release's ratio in the same rounds.
func compareWithGinAndRelease(b *testing.B, q, release *quotaline, w workload, goal goal) trials {
	b.Helper()
	results := alternate(b, entry{startGin(b), allKeys(shortTrial)}, entry{q, w}, entry{release, w})
	printRatio("checks a second, over bare gin's", results[1], results[0], trial.rate, goal)
	printRatio("the release's, over bare gin's", results[2], results[0], trial.rate, noGoal)
	q.profile(b, w)
	return results[1]
}

func median(values []float64) float64 {
	values = slices.Sorted(slices.Values(values))
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (ts trials) median(figure func(trial) float64) float64 {
	values := make([]float64, len(ts))
	for n, t := range ts {
		values[n] = figure(t)
	}
	return median(values)
}

// goal returns a text that says whether a figure meets its target.
type goal func(figure float64) string

func noGoal(float64) string { return "" }

func atLeast(bound float64) goal {
	return func(figure float64) string { return formatGoal(figure >= bound, "at least", bound) }
}

func atMost(bound float64) goal {
	return func(figure float64) string { return formatGoal(figure <= bound, "at most", bound) }
}

func formatGoal(met bool, side string, bound float64) string {
	if met {
		return fmt.Sprintf("met: %s %g", side, bound)
	}
	return fmt.Sprintf("MISSED: %s %g", side, bound)
}

func printFigure(what string, figure float64, goal goal) {
	fmt.Printf("    %-52s %9.2f  %s\n", what, figure, goal(figure))
}

// printRatio prints the median of the rounds' ratios, and the figures behind it.
func printRatio(what string, ours, theirs trials, figure func(trial) float64, goal goal) {
	ratios := make([]float64, len(ours))
	for n := range ratios {
		ratios[n] = figure(ours[n]) / figure(theirs[n])
	}
	printFigure(what, median(ratios), goal)
	fmt.Printf("      medians %.1f and %.1f; rounds %.2f\n", ours.median(figure), theirs.median(figure), ratios)
}
