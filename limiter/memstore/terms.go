package memstore

import "github.com/quotaline/quotaline/limiter/internal/kernel"

// memo is the record of an idempotency key or of a reservation.
type memo struct {
	kernel.Receipt
	fingerprint int64
	charged     map[uint32]kernel.Charged // by counter
	settled     bool
}

// applyTerms completes a judged operation that has terms.
func (s *Store) applyTerms(op *kernel.Op) {
	switch op.Verb {
	case kernel.Settle:
		op.Verdict = s.settle(op)
	case kernel.Extend:
		op.Verdict = s.extend(op)
	default:
		op.Verdict = s.takeOnce(op)
	}
}

// recall returns the memo at a place of the terms, unless it has expired.
func (s *Store) recall(place uint8, now int64) *memo {
	if place == 0 || s.touched[place-1] == nil || s.touched[place-1].expires <= now {
		return nil
	}
	return s.touched[place-1].memo
}

func (s *Store) keep(op *kernel.Op, place uint8, m *memo, until int64) {
	target := s.writable(op, place-1)
	target.memo, target.expires = m, until
}

func (s *Store) takeOnce(op *kernel.Op) kernel.Verdict {
	terms := &op.Terms
	switch first := s.recall(terms.Once, op.Now); {
	case first != nil && first.fingerprint != terms.Fingerprint:
		return kernel.Conflict
	case first != nil:
		terms.Receipt = first.Receipt
		return kernel.Replayed
	case op.Verb != kernel.Take || op.Verdict != kernel.Admitted:
		return op.Verdict
	}
	s.take(op)
	terms.At, terms.Expires = op.Now, op.Now+terms.TTL
	if terms.Once != 0 {
		s.keep(op, terms.Once, &memo{Receipt: terms.Receipt, fingerprint: terms.Fingerprint}, op.Now+kernel.ReplayWindow)
	}
	if terms.Reservation != 0 {
		s.reserve(op)
	}
	return kernel.Admitted
}

func (s *Store) reserve(op *kernel.Op) {
	reserved := &memo{Receipt: op.Terms.Receipt, charged: map[uint32]kernel.Charged{}}
	uncharged := op.UnchargedShadows()
	for i := range op.Counters {
		switch counter := &op.Counters[i]; {
		case uncharged.Has(i):
		case counter.Kind == kernel.Leased:
			s.writable(op, counter.Record).hold(reserved.ID, reserved.Expires, op.Now)
		default:
			reserved.charged[counter.ID] = kernel.Charged{Amount: counter.Amount, Expires: counter.Charge(op.States[i]).Expires}
		}
	}
	s.keep(op, op.Terms.Reservation, reserved, reserved.Expires+kernel.SettleGrace)
}

func (s *Store) settle(op *kernel.Op) kernel.Verdict {
	terms := &op.Terms
	reserved := s.recall(terms.Reservation, op.Now)
	switch {
	case reserved == nil && op.Now >= terms.Expires+kernel.SettleGrace:
		return kernel.Gone
	case reserved == nil || reserved.settled:
		return kernel.Replayed
	}
	for i := range op.Counters {
		counter := &op.Counters[i]
		if counter.Kind == kernel.Leased {
			s.touched[counter.Record].release(terms.ID)
		} else if charged, found := reserved.charged[counter.ID]; found && charged.Amount != counter.Amount {
			op.States[i] = s.writable(op, counter.Record).settle(counter, op.States[i], charged, op.Now)
		}
	}
	if reserved.settled = true; reserved.Expires == terms.Expires {
		s.drop(s.touched[terms.Reservation-1])
	}
	return kernel.Admitted
}

func (s *Store) extend(op *kernel.Op) kernel.Verdict {
	terms := &op.Terms
	reserved := s.recall(terms.Reservation, op.Now)
	if reserved == nil || reserved.settled || reserved.Expires <= op.Now {
		return kernel.Gone
	}
	reserved.Expires = max(reserved.Expires, op.Now+terms.TTL)
	terms.Expires = reserved.Expires
	for i := range op.Counters {
		if slots := s.touched[op.Counters[i].Record]; slots.release(terms.ID) {
			slots.hold(terms.ID, terms.Expires, op.Now)
		}
	}
	s.keep(op, terms.Reservation, reserved, terms.Expires+kernel.SettleGrace)
	return kernel.Admitted
}
