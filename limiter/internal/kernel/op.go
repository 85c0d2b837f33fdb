// Package kernel is what the limiter and its stores share: the operation that
// a store applies, and the arithmetic of each algorithm. Times are Unix
// milliseconds and durations are milliseconds.
//
// redisstore's Lua mirrors [Counter.Advance], [Counter.Admits],
// [Counter.Charge], [Counter.Clear], [Counter.Settle], [Merged] and [Log]. Every
// other figure is derived here, once.
package kernel

import (
	"errors"
	"slices"
)

var (
	// ErrNotApplied is in the error of an operation that certainly changed nothing,
	// and so may be made up for later.
	ErrNotApplied = errors.New("nothing was charged")
	// ErrClosed says that there will be no later.
	ErrClosed = errors.New("the store is closed")
)

// Verb is what an [Op] does.
type Verb uint8

// The verbs. Their values are known to the Lua script.
const (
	Take   Verb = iota // charge every counter if all admit, otherwise none
	Peek               // judge as Take does, and charge nothing
	Set                // make each counter's Amount what it has used
	Settle             // free a reservation's slots, and make each Amount what it was charged
	Extend             // hold a reservation's slots for longer; the counters are all leases
	Add                // charge every counter, whether or not it admits
	Merge              // make each quota what it and its Given state are when [Merged]

	// Only a limiter's own memory is asked for these.
	Adopt    // make each counter its Given state, plus its Amount
	GiveBack // undo the Take that left each counter in its Given state
)

// Verdict is a store's answer to an [Op].
type Verdict uint8

// The verdicts. Their values are known to the Lua script.
const (
	Admitted    Verdict = iota
	Refused             // at least one counter does not admit its amount
	WrongPeriod         // Now lies outside a quota's period; nothing was charged
	Unreadable          // a record is in a format that this version does not know
	Replayed            // the Take or Settle was applied before, and is not again
	Conflict            // the idempotency key belongs to another check
	Gone                // it is too late to settle or extend the reservation
)

// Op is one atomic operation on the counters of one check.
type Op struct {
	Verb     Verb
	Records  [][]byte // names of the stored values; all share one hash tag
	Counters []Counter
	Given    []State // for each counter, if the verb needs it
	Terms    Terms
	// Now is the time of the operation. The store fills it in from its own
	// clock when it is zero.
	Now int64

	Verdict Verdict
	// States has each counter's, advanced to Now and before any charge. After a
	// Settle, that of a quota is as it was left.
	States []State
}

// CounterSet has a bit for each index into an operation's Counters.
type CounterSet uint64

// Has reports whether the set holds the i-th counter.
func (s CounterSet) Has(i int) bool {
	return s&(1<<i) != 0
}

// UnchargedShadows returns the counters of a judged operation that a Take leaves
// as they are. Those are the independent shadows that do not admit their amounts,
// and all the other shadows if one of them does not.
func (op *Op) UnchargedShadows() (uncharged CounterSet) {
	var joint CounterSet
	for i := range op.Counters {
		counter := &op.Counters[i]
		if !counter.Shadow {
			continue
		}
		if !counter.Independent {
			joint |= 1 << i
		}
		if !counter.Admits(op.States[i], op.Now) {
			uncharged |= 1 << i
		}
	}
	if uncharged&joint != 0 {
		uncharged |= joint
	}
	return uncharged
}

// Reset empties the operation and keeps its memory.
func (op *Op) Reset(verb Verb, now int64) {
	op.Verb, op.Now, op.Terms, op.Verdict = verb, now, Terms{}, Admitted
	op.Records, op.Counters, op.Given, op.States = op.Records[:0], op.Counters[:0], op.Given[:0], op.States[:0]
}

// AddRecord adds an empty record name, reusing memory, and returns its index.
func (op *Op) AddRecord() int {
	index := len(op.Records)
	op.Records = slices.Grow(op.Records, 1)[:index+1]
	op.Records[index] = op.Records[index][:0]
	return index
}

// CopyFrom makes op the same question as source, sharing no memory with it.
func (op *Op) CopyFrom(source *Op) {
	op.Reset(source.Verb, source.Now)
	op.Counters, op.Terms = append(op.Counters, source.Counters...), source.Terms
	for _, name := range source.Records {
		index := op.AddRecord()
		op.Records[index] = append(op.Records[index], name...)
	}
}
