package kernel

// How long a store remembers. The values are known to the Lua script.
const (
	// ReplayWindow is how long after a charge its idempotency key is known.
	ReplayWindow = 5 * 60 * 1000
	// SettleGrace is how long after it expires a reservation can be settled.
	SettleGrace = 60 * 60 * 1000
)

// Terms are what an operation has beyond its counters: an idempotency key, a
// reservation or both. Most have none.
//
// A reservation's record holds its expiry and a [Charged] for each counter.
// Settling deletes it, so memory follows the work in hand, and a reservation
// without a record counts as settled. Only one that was extended leaves its
// record behind, since its Receipt no longer tells when it is [Gone].
type Terms struct {
	// Once and Reservation are 1 + the index in Op.Records of the record for the
	// idempotency key and for the reservation, or 0 for none.
	Once, Reservation uint8
	// Fingerprint tells a repeat from another check under the same key.
	Fingerprint int64
	// TTL is how long from now a Take or an Extend holds the slots.
	TTL int64
	Receipt
}

// Receipt identifies a charge. A Take brings the ID, and the store fills in the
// rest; a repeat gets back the first's. An Extend gets the new Expires.
type Receipt struct {
	ID      int64 // of the reservation: below 2^53, and 0 for none
	At      int64
	Expires int64
}

// Any reports whether there are terms.
func (t *Terms) Any() bool {
	return t.Once != 0 || t.Reservation != 0
}

// Charged is what a reservation remembers of one counter.
type Charged struct {
	Amount int64
	// Expires is that of the state after the charge. It names the window or the
	// log entry that took the amount, or says when the bucket would be whole.
	Expires int64
}

// Settle makes an advanced state hold the counter's Amount instead of what was
// charged. An excess is charged now, whatever the limit. A refund goes only
// where the charge still counts. Logs use [Log.Settle] instead.
func (c *Counter) Settle(s State, charged Charged, now int64) State {
	refund := charged.Amount - c.Amount
	switch {
	case refund <= 0:
		s.Used = min(s.Used-refund, MaxUsed)
	case c.Kind == Token || c.Kind == Leaky:
		unrefilled, _ := mulDiv(max(charged.Expires-now, 0), c.Limit, c.Window)
		if s.Used -= min(refund, unrefilled); s.Used <= 0 {
			s.Used, s.Extra = 0, 0
		}
	case c.Kind == Fixed && s.Stamp == charged.Expires:
		s = s.refunded(min(refund, s.Used))
	case c.expiry(s) == charged.Expires:
		s.Used = max(s.Used-refund, 0)
	case s.Stamp == charged.Expires: // a sliding window that has moved on by one
		s.Extra = max(s.Extra-refund, 0)
	}
	s.Expires = c.expiry(s)
	return s
}
