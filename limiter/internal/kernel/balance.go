package kernel

// Never is the expiry of a balance, which is the start of the year 9999.
const Never = 253_370_764_800_000

// BalanceState returns the state of a balance that is set. Its Used is what has been spent, after refunds.
func BalanceState(granted, spent, refunded int64) State {
	return State{Expires: Never, timestamp: granted, Used: spent, aux: refunded}
}

// Granted returns the sum of a balance's credits.
func (s State) Granted() int64 { return s.timestamp }

// IsSet reports whether the store has a balance. One that it lacks is all zeros, and so allows nothing.
func (s State) IsSet() bool { return s.Expires != 0 }

// withSpend adds to what a balance has spent, or refunds a negative amount. Neither total saturates.
func (s State) withSpend(amount int64) State {
	if amount < 0 {
		amount = max(amount, -s.Used) // A restore may have lost the charge.
		s.aux -= amount
	}
	s.Used += amount
	return s
}

// StoredBalance is what a store keeps for a balance.
type StoredBalance struct {
	State
	// Version orders the values of Granted, which a correction can lower.
	Version int64
}

// Merge combines the balance with a saved copy, whose version is the Amount of the Merge's counter.
// The charged and refunded totals only grow, so the larger of each is the more recent. Granted is
// taken from the later version. A copy of version 0 has no Granted, and cannot set a balance.
func (b StoredBalance) Merge(saved StoredBalance) StoredBalance {
	if !b.IsSet() && saved.Version == 0 {
		return b
	}
	charged, refunded := max(b.Charged(), saved.Charged()), max(b.Refunded(), saved.Refunded())
	if saved.Version > b.Version {
		b = saved
	}
	return StoredBalance{State: BalanceState(b.Granted(), charged-refunded, refunded), Version: b.Version}
}
