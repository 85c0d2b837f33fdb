package memstore

import "github.com/quotaline/quotaline/limiter/internal/kernel"

// metadata is the content of an idempotency record or of a reservation's record.
type metadata struct {
	kernel.Receipt
	fingerprint int64
	charges     map[uint32]kernel.ReservedCharge // by counter ID
	settled     bool
}

// loadMetadata takes a record number from [kernel.Metadata]. It returns nil if that
// record is missing or has expired.
func (s *Store) loadMetadata(number uint8, now int64) *metadata {
	if number == 0 || s.opRecords[number-1] == nil || s.opRecords[number-1].expires <= now {
		return nil
	}
	return s.opRecords[number-1].metadata
}

func (s *Store) saveMetadata(op *kernel.Op, number uint8, m *metadata, expires int64) {
	target := s.ensureRecord(op, number-1)
	target.metadata, target.expires = m, expires
}

func (s *Store) applyMetadata(op *kernel.Op) kernel.Verdict {
	switch op.Verb {
	case kernel.Settle:
		return s.settle(op)
	case kernel.Extend:
		return s.extend(op)
	case kernel.Add:
		return s.addOnce(op)
	default:
		return s.takeOnce(op)
	}
}

func (s *Store) addOnce(op *kernel.Op) kernel.Verdict {
	meta := &op.Metadata
	switch original := s.loadMetadata(meta.IdempotencyRecord, op.Now); {
	case original != nil && original.At > meta.At-kernel.ReplayWindow:
		meta.At = original.At
		return kernel.Replayed
	case op.Now >= meta.At+meta.TTL-kernel.ReplayWindow:
		return kernel.Expired
	}
	s.adjust(op)
	s.saveMetadata(op, meta.IdempotencyRecord, &metadata{Receipt: meta.Receipt, fingerprint: meta.Fingerprint}, meta.At+meta.TTL)
	return kernel.Allowed
}

func (s *Store) takeOnce(op *kernel.Op) kernel.Verdict {
	meta := &op.Metadata
	original := s.loadMetadata(meta.IdempotencyRecord, op.Now)
	isRepeat := original != nil && op.Now < original.At+kernel.ReplayWindow
	switch {
	case isRepeat && original.fingerprint != meta.Fingerprint:
		return kernel.Conflict
	case isRepeat:
		meta.Receipt = original.Receipt
		return kernel.Replayed
	case !op.WasCharged():
		return op.Verdict
	}
	s.take(op)
	meta.At, meta.Expires = op.Now, op.Now+meta.TTL
	if meta.IdempotencyRecord != 0 {
		s.saveMetadata(op, meta.IdempotencyRecord, &metadata{Receipt: meta.Receipt, fingerprint: meta.Fingerprint}, op.Now+kernel.IdempotencyRetention)
	}
	if meta.ReservationRecord != 0 {
		s.reserve(op)
	}
	return kernel.Allowed
}

func (s *Store) reserve(op *kernel.Op) {
	reservation := &metadata{Receipt: op.Metadata.Receipt, charges: map[uint32]kernel.ReservedCharge{}}
	uncharged := op.UnchargedShadows()
	for i := range op.Counters {
		switch counter := &op.Counters[i]; {
		case uncharged.Has(i):
		case counter.Kind == kernel.Concurrency:
			s.ensureRecord(op, counter.Record).holdSlot(reservation.ID, reservation.Expires, op.Now)
		default:
			reservation.charges[counter.ID] = kernel.ReservedCharge{Amount: counter.Amount, Expires: counter.Charge(op.States[i]).Expires}
		}
	}
	s.saveMetadata(op, op.Metadata.ReservationRecord, reservation, reservation.Expires+kernel.SettleGrace)
}

func (s *Store) settle(op *kernel.Op) kernel.Verdict {
	meta := &op.Metadata
	reservation := s.loadMetadata(meta.ReservationRecord, op.Now)
	switch {
	case reservation == nil && op.Now >= meta.Expires+kernel.SettleGrace:
		return kernel.Expired
	case reservation == nil || reservation.settled:
		return kernel.Replayed
	}
	for i := range op.Counters {
		if op.Counters[i].Kind == kernel.Balance && !op.States[i].IsSet() {
			return kernel.NoBalance
		}
	}
	for i := range op.Counters {
		counter := &op.Counters[i]
		if counter.Kind == kernel.Concurrency {
			s.opRecords[counter.Record].releaseSlot(meta.ID)
		} else if reserved, found := reservation.charges[counter.ID]; found && reserved.Amount != counter.Amount {
			op.States[i] = s.ensureRecord(op, counter.Record).settle(counter, op.States[i], reserved, op.Now)
		}
	}
	reservation.settled = true
	if wasExtended := reservation.Expires != meta.Expires; !wasExtended {
		s.drop(s.opRecords[meta.ReservationRecord-1])
	}
	return kernel.Allowed
}

func (s *Store) extend(op *kernel.Op) kernel.Verdict {
	meta := &op.Metadata
	reservation := s.loadMetadata(meta.ReservationRecord, op.Now)
	if reservation == nil || reservation.settled || reservation.Expires <= op.Now {
		return kernel.Expired
	}
	reservation.Expires = max(reservation.Expires, op.Now+meta.TTL)
	meta.Expires = reservation.Expires
	for i := range op.Counters {
		if target := s.opRecords[op.Counters[i].Record]; target.releaseSlot(meta.ID) {
			target.holdSlot(meta.ID, meta.Expires, op.Now)
		}
	}
	s.saveMetadata(op, meta.ReservationRecord, reservation, meta.Expires+kernel.SettleGrace)
	return kernel.Allowed
}
