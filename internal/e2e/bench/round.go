package main

import (
	"context"
	"fmt"
	"time"
)

const rowFormat = "%-9s %11s %11s %11s   %s\n"

// round is one turn of each server, in checks a second.
type round struct {
	gin, redisRate, quotaline float64
	// stored is the share of Quotaline's checks that had reached Postgres when its
	// turn ended. Near 0, the turn was too short to pay for a flush.
	stored float64
}

func (r round) print(label string) {
	whole := func(value float64) string { return fmt.Sprintf("%.0f", value) }
	fmt.Printf(rowFormat, label, whole(r.gin), whole(r.redisRate), whole(r.quotaline), whole(100*r.stored)+"%")
}

// playRound loads each server in turn, and prints the result.
func (s *stage) playRound(ctx context.Context, label string, duration time.Duration) (round, error) {
	var loads [3]load
	for n, server := range []server{s.gin, s.redisRate, s.quotaline} {
		var err error
		if loads[n], err = generate(ctx, server.address, duration); err != nil {
			return round{}, fmt.Errorf("%s: %w\n%s", server.name, err, server.Stderr())
		}
	}
	stored, err := s.ledger.settle(ctx, loads[2].checks)
	if err != nil {
		return round{}, fmt.Errorf("%w\n%s", err, s.quotaline.Stderr())
	}
	r := round{gin: loads[0].rate(), redisRate: loads[1].rate(), quotaline: loads[2].rate(), stored: stored}
	r.print(label)
	return r, nil
}
