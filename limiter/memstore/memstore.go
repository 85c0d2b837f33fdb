// Package memstore keeps a limiter's counters in the memory of one process.
package memstore

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// DefaultCapacity is the number of records that a store holds by default.
const DefaultCapacity = 1_000_000

// Store holds one record for each account, key, user or address with something
// spent, and one for each sliding log, concurrency cap, open reservation,
// idempotency key, meter and balance. It frees records as they expire and starts no goroutine.
// When full, it evicts the record that would expire first, so a flood of
// short-lived counters does not displace a quota.
type Store struct {
	mu        sync.Mutex
	capacity  int
	records   map[string]*record
	byExpiry  expiryQueue
	opRecords []*record // the current operation's records, with nil for those that do not exist
}

// Option configures a [Store].
type Option func(*Store)

// WithCapacity bounds the number of records.
func WithCapacity(records int) Option {
	return func(s *Store) { s.capacity = records }
}

// New returns an empty store.
func New(options ...Option) *Store {
	s := &Store{capacity: DefaultCapacity, records: map[string]*record{}}
	for _, option := range options {
		option(s)
	}
	return s
}

// Len returns the number of records held.
func (s *Store) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.records)
}

// Apply implements limiter.Store. It never fails.
func (s *Store) Apply(_ context.Context, op *kernel.Op) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if op.Now == 0 {
		op.Now = time.Now().UnixMilli()
	}
	s.dropExpired(op.Now, len(op.Records)+1)

	s.opRecords = s.opRecords[:0]
	for _, name := range op.Records {
		s.opRecords = append(s.opRecords, s.records[string(name)])
	}
	s.evaluate(op)
	switch {
	case op.Verdict == kernel.WrongPeriod:
	case op.Verb == kernel.ReadMeter:
		s.readMeter(op)
	case op.HasMetadata():
		op.Verdict = s.applyMetadata(op)
		if op.Verdict == kernel.Allowed {
			s.addToMeter(op)
		}
	case op.WasCharged():
		s.take(op)
		s.addToMeter(op)
	case !op.Verb.IsCheck():
		s.adjust(op)
		s.addToMeter(op)
	}
	created := slices.DeleteFunc(s.opRecords, func(r *record) bool { return r == nil || r.queuedExpiry != 0 })
	s.insert(created)
	return nil
}

// evaluate fills in the operation's states and verdict, and charges nothing.
func (s *Store) evaluate(op *kernel.Op) {
	op.Verdict = kernel.Allowed
	op.States = op.States[:0]
	for i := range op.Counters {
		counter := &op.Counters[i]
		state := s.opRecords[counter.Record].read(counter, op.Now)
		op.States = append(op.States, state)
		switch {
		case !counter.Covers(op.Now):
			op.Verdict = kernel.WrongPeriod
			return
		case !counter.Shadow && !counter.Allows(state, op.Now):
			op.Verdict = kernel.Refused
		}
	}
	if !op.Meter.Covers(op.Now) {
		op.Verdict = kernel.WrongPeriod
	}
}

func (s *Store) take(op *kernel.Op) {
	uncharged := op.UnchargedShadows()
	for i := range op.Counters {
		if counter := &op.Counters[i]; counter.Amount > 0 && !uncharged.Has(i) {
			s.ensureRecord(op, counter.Record).write(counter, counter.Charge(op.States[i]), op.Now)
		}
	}
}

// adjust applies the verbs that change counters whatever the verdict.
func (s *Store) adjust(op *kernel.Op) {
	for i, counter := range op.Counters {
		target, state := s.ensureRecord(op, counter.Record), op.States[i]
		switch op.Verb {
		case kernel.Set:
			target.log, target.slots = nil, nil
			target.write(&counter, counter.Charge(counter.Clear(state)), op.Now)
		case kernel.Merge:
			target.merge(&counter, state, op.Inputs[i], op.Now)
		case kernel.Sync:
			target.sync(&counter, op.Inputs[i], op.Now)
		case kernel.Rollback:
			reserved := kernel.ReservedCharge{Amount: counter.Amount, Expires: op.Inputs[i].Expires}
			counter.Amount = 0
			target.settle(&counter, state, reserved, op.Now)
		default:
			target.write(&counter, counter.Charge(state), op.Now)
		}
	}
}

// ensureRecord returns one of the operation's records, creating it if it does not exist.
func (s *Store) ensureRecord(op *kernel.Op, index uint8) *record {
	if s.opRecords[index] == nil {
		s.opRecords[index] = &record{name: string(op.Records[index])}
	}
	return s.opRecords[index]
}
