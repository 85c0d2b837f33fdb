package kernel

const (
	// ReplayWindow is how long after its charge a check can be repeated.
	ReplayWindow = 5 * 60 * 1000
	// IdempotencyRetention is how long a store keeps a check's idempotency record. It outlasts
	// ReplayWindow, because a repeat that was allowed during an outage reaches the store late.
	IdempotencyRetention = 2 * ReplayWindow
	// SettleGrace is how long a reservation can still be settled after it expires.
	SettleGrace = 60 * 60 * 1000
)

// Metadata is the optional part of an operation: an idempotency record, a reservation
// or both. Most operations have none.
//
// A reservation's record holds its expiry and a [ReservedCharge] for each counter.
// Settling deletes the record to free its memory, so a reservation without a record
// counts as settled. An extended reservation keeps its record after it is settled,
// because the expiry in the caller's Receipt no longer tells when it is [Expired].
//
// An Add with an idempotency record is a charge that was made at Receipt.At. It is [Replayed]
// if the stored record is from less than ReplayWindow before that, or from later, and then gets
// that record's At. It is [Expired] once such a record could have been dropped, so it never
// counts twice.
type Metadata struct {
	// Each of these is 1 + an index into Op.Records, or 0 if there is no such record.
	IdempotencyRecord, ReservationRecord uint8
	// Fingerprint distinguishes a repeat from a different check with the same idempotency key.
	Fingerprint int64
	// TTL is how long from now a Take or an Extend holds the slots. For an Add, it is how
	// long from Receipt.At its idempotency record is kept.
	TTL int64
	Receipt
}

// Receipt identifies a charge. For a Take, the caller sets ID and the store sets the
// rest; a repeated Take gets the original receipt. An Extend gets the new Expires.
type Receipt struct {
	ID          int64 // the reservation's ID, below 2^53, or 0 for none
	At, Expires int64
}

// HasMetadata reports whether the operation has an idempotency record or a reservation.
func (op *Op) HasMetadata() bool {
	return op.Metadata.IdempotencyRecord != 0 || op.Metadata.ReservationRecord != 0
}

// ReservedCharge is what a reservation charged to one counter.
type ReservedCharge struct {
	Amount int64
	// Expires is the state's expiry just after the charge. It identifies the window or
	// the log entry that was charged, or says when the bucket would have refilled.
	Expires int64
}

// Settle replaces a reserved charge in an advanced state with the counter's Amount.
// An excess is charged now, whatever the limit. A refund is made only where the
// reserved charge still counts. Logs use [Log.Settle] instead.
func (c *Counter) Settle(s State, reserved ReservedCharge, now int64) State {
	refund := reserved.Amount - c.Amount
	switch {
	case c.Kind == Balance:
		return s.withSpend(-refund)
	case refund <= 0:
		s.Used = min(s.Used-refund, MaxUsed)
	case c.Kind.isBucket():
		unrefilled, _ := mulDiv(max(reserved.Expires-now, 0), c.Limit, c.Window)
		s.Used -= min(refund, unrefilled)
		if s.Used <= 0 {
			s = c.Clear(s)
		}
	case c.Kind == FixedWindow && s.WindowEnd() == reserved.Expires:
		s = s.withRefund(min(refund, s.Used))
	case c.Expiry(s) == reserved.Expires:
		s.Used = max(s.Used-refund, 0)
	case s.WindowEnd() == reserved.Expires: // The charge is now in a sliding window's previous window.
		s.aux = max(s.previousUsed()-refund, 0)
	}
	s.Expires = c.Expiry(s)
	return s
}
