package main

import (
	"math"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// The heap's shares of a limit leave room for thread stacks and for fragmentation.
const (
	containerShare = 0.8
	// dataShare is lower, since pages that Go has given back still count against ulimit -d.
	dataShare = 0.6
)

// limitHeap tells Go about the memory limit of the container or of ulimit -d, unless
// GOMEMLIMIT is set. Go would otherwise let the heap grow to twice what is in use.
func limitHeap() {
	provider := memlimit.ApplyFallback(memlimit.ApplyRatio(dataLimit, dataShare), memlimit.ApplyRatio(memlimit.FromCgroup, containerShare))
	_, _ = memlimit.Set(memlimit.WithProvider(provider), memlimit.WithRatio(1)) // without cgroups there is no limit to find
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
