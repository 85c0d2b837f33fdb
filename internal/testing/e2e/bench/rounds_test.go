package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

type player interface {
	play(b *testing.B, w work) turn
}

// entry is a server and its work.
type entry struct {
	player
	work
}

// turns are one entry's, a round each.
type turns []turn

// alternate plays the entries in turn, after a round that only warms them up.
func alternate(b *testing.B, entries ...entry) []turns {
	b.Helper()
	for _, e := range entries {
		e.length = time.Second
		e.play(b, e.work)
	}
	played := make([]turns, len(entries))
	for range *rounds {
		for i, e := range entries {
			played[i] = append(played[i], e.play(b, e.work))
		}
	}
	return played
}

// againstGin plays some work beside bare gin, and shows the ratio of their rates.
func againstGin(b *testing.B, q *quotaline, w work, goal goal) turns {
	b.Helper()
	played := alternate(b, entry{startGin(b), allKeys(brief)}, entry{q, w})
	showRatio("decisions a second, over bare gin's requests", played[1], played[0], turn.rate, goal)
	q.profile(b, w)
	return played[1]
}

func median(values []float64) float64 {
	values = slices.Sorted(slices.Values(values))
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (ts turns) median(figure func(turn) float64) float64 {
	values := make([]float64, len(ts))
	for n, t := range ts {
		values[n] = figure(t)
	}
	return median(values)
}

// goal says whether a figure is good enough.
type goal func(figure float64) string

func noGoal(float64) string { return "" }

func atLeast(bound float64) goal {
	return func(figure float64) string { return verdict(figure >= bound, "at least", bound) }
}

func atMost(bound float64) goal {
	return func(figure float64) string { return verdict(figure <= bound, "at most", bound) }
}

func verdict(met bool, side string, bound float64) string {
	if met {
		return fmt.Sprintf("met: %s %g", side, bound)
	}
	return fmt.Sprintf("MISSED: %s %g", side, bound)
}

func show(what string, figure float64, goal goal) {
	fmt.Printf("    %-48s %9.2f  %s\n", what, figure, goal(figure))
}

// showRatio shows the median of the rounds' ratios, and what it was made of.
func showRatio(what string, ours, theirs turns, figure func(turn) float64, goal goal) {
	ratios := make([]float64, len(ours))
	for n := range ratios {
		ratios[n] = figure(ours[n]) / figure(theirs[n])
	}
	show(what, median(ratios), goal)
	fmt.Printf("      medians %.1f and %.1f; rounds %.2f\n", ours.median(figure), theirs.median(figure), ratios)
}
