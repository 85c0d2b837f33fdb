package limiter

import (
	"bytes"
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// operation is a [kernel.Op] that remembers which rule each of its counters came from.
type operation struct {
	kernel.Op
	ruleIndexes []uint8           // for each counter, its index in the evaluation's rules
	recordOf    [identities]uint8 // for each identity, 1 + the index of its record, or 0
}

func (op *operation) reset(verb kernel.Verb) {
	op.Reset(verb)
	op.ruleIndexes = op.ruleIndexes[:0]
	op.recordOf = [identities]uint8{}
}

func (op *operation) isEmpty() bool { return len(op.Counters) == 0 }

// buildOperations puts each rule's counter into the shared or the local operation.
func (l *Limiter) buildOperations(r *Request, e *evaluation, verb kernel.Verb, syncedIsLocal bool) {
	e.shared.reset(verb)
	e.local.reset(verb)
	for i := range e.rules {
		if l.countsLocally(e.rules[i].Consistency, syncedIsLocal) {
			e.addCounter(&e.local, r, i)
		} else {
			e.addCounter(&e.shared, r, i)
		}
	}
	l.divideLimits(e, &e.local, false)
}

// buildSharedOperation puts every rule's counter into the shared operation, and returns it.
func (e *evaluation) buildSharedOperation(r *Request, verb kernel.Verb) *operation {
	e.shared.reset(verb)
	for i := range e.rules {
		e.addCounter(&e.shared, r, i)
	}
	return &e.shared
}

// addCounter adds the counter of the i-th rule to op, and the name of its record.
func (e *evaluation) addCounter(op *operation, r *Request, i int) {
	rule, exceedsLimit := &e.rules[i], e.standings[i].Refuses
	op.ruleIndexes = append(op.ruleIndexes, uint8(i))
	op.Counters = append(op.Counters, rule.counterFor(rule.label))
	counter := &op.Counters[len(op.Counters)-1]
	counter.Amount = rule.amount
	counter.Free = rule.free && !exceedsLimit // A limit of 0 blocks even a free route.
	counter.Shadow = rule.Shadow && op.Verb.IsCheck()
	if counter.Shadow && exceedsLimit {
		counter.Capacity = 0 // Otherwise a leaky bucket would accept an amount above its limit.
	}

	who := r.identity(rule.Per)
	inSubjectRecord := rule.label == "" && !counter.Kind.HasOwnRecord()
	if inSubjectRecord && op.recordOf[who] != 0 {
		counter.Record = op.recordOf[who] - 1
		return
	}
	index := op.AddRecord()
	name := appendLabelSuffix(r.appendRecordName(op.Records[index], r.Plan, who), rule.By, rule.label)
	switch {
	case inSubjectRecord:
		op.recordOf[who] = uint8(index) + 1
	case counter.Kind == kernel.Balance:
		name = append(name, balanceSuffix...)
	case counter.Kind.HasOwnRecord():
		name = appendRuleSuffix(name, counter.ID)
	default: // Rules by the same label share the value's record.
		if earlier := slices.IndexFunc(op.Records[:index], func(other []byte) bool { return bytes.Equal(other, name) }); earlier >= 0 {
			op.Records[index] = name // This keeps the memory for reuse.
			op.Records, counter.Record = op.Records[:index], uint8(earlier)
			return
		}
	}
	op.Records[index], counter.Record = name, uint8(index)
}

// setQuotaPeriods gives each quota in op the period that contains now.
func (e *evaluation) setQuotaPeriods(op *operation, calendar Calendar, now time.Time) {
	for i, index := range op.ruleIndexes {
		if rule := &e.rules[index]; rule.isQuota() {
			start, end := calendar.Bounds(rule.Period, now)
			op.Counters[i].Start, op.Counters[i].End = start.UnixMilli(), end.UnixMilli()
			e.standings[index].Window = end.Sub(start)
		}
	}
}

// readStates turns the states that a store returned into standings. The states are
// from before any charge, so charged must say whether the amounts count now.
func (e *evaluation) readStates(op *operation, charged bool) {
	e.at = time.UnixMilli(op.Now)
	e.replayed = e.replayed || op.Verdict == kernel.Replayed
	var uncharged kernel.CounterSet
	if e.shadows != 0 {
		uncharged = op.UnchargedShadows()
	}
	for i, index := range op.ruleIndexes {
		counter, state, standing := &op.Counters[i], op.States[i], &e.standings[index]
		e.answered |= 1 << index
		if counter.Kind == kernel.Balance {
			standing.Refuses = !charged && !e.replayed && !counter.Allows(state, op.Now)
			standing.readBalance(counter, state, charged)
			continue
		}
		if !counter.Shadow && !counter.Free && !e.replayed {
			e.delay = max(e.delay, milliseconds(counter.Delay(state, op.Now)))
		}
		switch {
		case e.replayed:
			standing.Refuses = false
		case charged && !uncharged.Has(i):
			if counter.Amount > 0 {
				state = counter.Charge(state)
			}
		case !standing.Refuses && !counter.Allows(state, op.Now):
			standing.Refuses = true
			standing.RetryAfter = milliseconds(counter.AllowsAt(state) - op.Now)
		}
		standing.Used = counter.Level(state, op.Now)
		standing.Remaining = counter.Remaining(state, op.Now)
		standing.ResetAfter = max(milliseconds(counter.ResetAt(state, op.Now)-op.Now), standing.RetryAfter)
	}
}

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
