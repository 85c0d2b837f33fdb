package main

import (
	"math"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// The heap gets these fractions of a limit, which leaves room for thread stacks and fragmentation.
const (
	containerShare = 0.8
	// dataShare is lower, because pages that Go has released still count against ulimit -d.
	dataShare = 0.6
)

// limitHeap tells Go about the memory limit of the container or of ulimit -d, unless
// GOMEMLIMIT is set. Go would otherwise let the heap grow to twice what is in use.
func limitHeap() {
	provider := memlimit.ApplyFallback(memlimit.ApplyRatio(dataLimit, dataShare), memlimit.ApplyRatio(memlimit.FromCgroup, containerShare))
	_, _ = memlimit.Set(memlimit.WithProvider(provider), memlimit.WithRatio(1)) // An error means that no limit was found.
}

func dataLimit() (uint64, error) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_DATA, &limit); err != nil {
		return 0, err
	}
	if limit.Cur >= math.MaxInt64 {
		return 0, memlimit.ErrNoLimit
	}
	return limit.Cur, nil
}
