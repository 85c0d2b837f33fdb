// Package kernel holds what the limiter and its stores share: the operation that
// a store applies, and the arithmetic of each algorithm. Times are Unix
// milliseconds and durations are milliseconds.
//
// The Lua script in redisstore mirrors [Counter.Advance], [Counter.Allows],
// [Counter.Charge], [Counter.Clear], [Counter.Settle], [MergeQuota], [Log], [Meter] and [StoredBalance].
// Remaining amounts, reset times and retry times are computed only here.
package kernel

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"
)

var (
	// ErrNotApplied is wrapped by the error of an operation that certainly changed
	// nothing. Its amounts can be charged later without being counted twice.
	ErrNotApplied = errors.New("nothing was charged")
	// ErrClosed means that the store is closed; do not retry.
	ErrClosed = errors.New("the store is closed")
)

// MaxBackgroundOps caps one call of ApplyAll, so that checks never queue behind a long job.
const MaxBackgroundOps = 250

// Remote is the extra behaviour of a store that is reached over a network.
type Remote interface {
	// ApplyAll applies each operation, in as few round trips as possible.
	ApplyAll(ctx context.Context, ops []*Op) []error
	// Down returns an error if the server that holds the record is known to be down.
	Down(record []byte) error
	// Restored asks every server once. The function that it returns reports whether
	// a record's server answered and needs no restore from checkpoints.
	Restored(ctx context.Context) func(record []byte) bool
}

// Verb is what an [Op] does.
type Verb uint8

// The verbs.
const (
	Take      Verb = iota // Charge every counter if all of them allow it, and otherwise none.
	Peek                  // Evaluate as Take does, but charge nothing.
	Set                   // Set each counter's usage to its Amount.
	Settle                // Free a reservation's slots, and replace each reserved charge with Amount.
	Extend                // Hold a reservation's slots for longer. Every counter is a Concurrency counter.
	Add                   // Charge every counter, even past its limit.
	Merge                 // Combine each counter with its input state: see [MergeQuota] and [StoredBalance.Merge].
	ReadMeter             // Return a meter's totals.

	// Only memstore implements the following verbs, for package local.

	Sync     // Replace each counter's state with its input state, plus its Amount.
	Rollback // Undo the Take that left each counter in its input state.
)

// IsCheck reports whether the verb decides a request.
func (v Verb) IsCheck() bool { return v == Take || v == Peek }

// Verdict is a store's answer to an [Op].
type Verdict uint8

// The verdicts.
const (
	Allowed     Verdict = iota
	Refused             // At least one counter does not allow its amount.
	WrongPeriod         // Now is outside a quota's or a meter's period, so nothing was charged.
	Unreadable          // A record has a format that this version does not know.
	Replayed            // The Take, Add or Settle was applied before, and was not applied again.
	Conflict            // The idempotency key belongs to a different check.
	Expired             // It is too late to settle or extend the reservation, or to recognise a repeated Add.
	NoBalance           // The Settle would change a balance that is not set, so nothing was changed.
)

// IsEvaluated reports whether the verdict came from comparing the counters with their
// limits. Set, Add and Merge ignore limits, so for them it means success.
func (v Verdict) IsEvaluated() bool { return v == Allowed || v == Refused }

// Op is one atomic operation on the counters of one check.
type Op struct {
	Verb     Verb
	Records  [][]byte // the names of the stored values, which all share one hash tag
	Counters []Counter
	Inputs   []State // one for each counter, if the verb needs them
	Metadata Metadata
	Meter    Meter
	// Now is the time of the operation. If it is zero, the store fills it in from
	// its own clock.
	Now int64

	Verdict Verdict
	// States holds each counter's state, advanced to Now and before any charge.
	// After a Settle, the state of a quota or a balance includes the settlement.
	States []State
}

// CounterSet has a bit for each index into an operation's Counters.
type CounterSet uint64

// Has reports whether the set holds the i-th counter.
func (s CounterSet) Has(i int) bool { return s&(1<<i) != 0 }

// WasCharged reports whether the store charged the operation as a check.
func (op *Op) WasCharged() bool { return op.Verb == Take && op.Verdict == Allowed }

// UnchargedShadows returns the shadow counters that an allowed Take does not charge.
// An independent shadow is skipped if it refuses its own amount. The other shadows
// act jointly: all of them are skipped if one refuses. States must be filled in.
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
		if !counter.Allows(op.States[i], op.Now) {
			uncharged |= 1 << i
		}
	}
	if uncharged&joint != 0 {
		uncharged |= joint
	}
	return uncharged
}

// Reset empties the operation and keeps its memory.
func (op *Op) Reset(verb Verb) {
	op.Verb, op.Now, op.Metadata, op.Verdict = verb, 0, Metadata{}, Allowed
	op.Meter = Meter{Charges: op.Meter.Charges[:0]}
	op.Records, op.Counters, op.Inputs, op.States = op.Records[:0], op.Counters[:0], op.Inputs[:0], op.States[:0]
}

// AddRecord adds an empty record name, reusing memory, and returns its index.
func (op *Op) AddRecord() int {
	index := len(op.Records)
	op.Records = slices.Grow(op.Records, 1)[:index+1]
	op.Records[index] = op.Records[index][:0]
	return index
}

// AppendEscaped appends text to a record's name. It percent-encodes braces, so that
// a caller's text cannot move or forge the name's Redis Cluster hash tag.
func AppendEscaped(name []byte, text string) []byte {
	start := 0
	for i := range len(text) {
		if char := text[i]; char == '{' || char == '}' || char == '%' {
			name = hex.AppendEncode(append(append(name, text[start:i]...), '%'), []byte{char})
			start = i + 1
		}
	}
	return append(name, text[start:]...)
}
