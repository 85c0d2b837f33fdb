package redisstore

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

const (
	// maxIndex bounds a batch's distinct keys and counters: an index is one byte.
	maxIndex = math.MaxUint8
	// maxReplyValues stays under the 8,000 values that Lua can unpack.
	maxReplyValues = 4000
	stateValues    = 4
	receiptValues  = 3
	// withTerms is added to the verb of an operation that has terms.
	withTerms = 8
)

// batch is the arguments of one script call, which lua/clock.lua describes.
// Checks on one plan repeat the same counters, and a hot subject the same keys,
// so each is sent and decoded once.
type batch struct {
	waiters     []*waiter
	now         int64
	keys        []string
	counters    []byte
	ops         []byte
	terms       []byte
	replyValues int

	keyIndex     map[string]byte
	counterIndex map[kernel.Counter]byte
}

func (b *batch) reset() {
	if b.keyIndex == nil {
		b.keyIndex, b.counterIndex = map[string]byte{}, map[kernel.Counter]byte{}
	}
	clear(b.keyIndex)
	clear(b.counterIndex)
	b.waiters, b.keys, b.counters, b.ops = b.waiters[:0], b.keys[:0], b.counters[:0], b.ops[:0]
	b.terms, b.now, b.replyValues = b.terms[:0], 0, 1
}

// add appends a waiter's operation, unless the batch may be too full for it.
func (b *batch) add(w *waiter) bool {
	op := &w.op
	verb, replyValues := byte(op.Verb), b.replyValues+1+stateValues*len(op.Counters)
	if op.Terms.Any() {
		verb, replyValues = verb+withTerms, replyValues+receiptValues
	}
	if replyValues > maxReplyValues ||
		len(b.keyIndex)+len(op.Records) > maxIndex || len(b.counterIndex)+len(op.Counters) > maxIndex {
		return false
	}
	b.waiters, b.replyValues, b.now = append(b.waiters, w), replyValues, max(b.now, op.Now)
	b.ops = append(b.ops, verb, byte(len(op.Counters)))
	for _, counter := range op.Counters {
		b.ops = append(b.ops, b.indexOfCounter(counter), b.indexOfKey(op.Records[counter.Record]))
	}
	if terms := &op.Terms; terms.Any() {
		b.terms = append(b.terms, b.indexOfMemo(op, terms.Once), b.indexOfMemo(op, terms.Reservation))
		b.terms = appendDoubles(b.terms, terms.Fingerprint, terms.TTL, terms.ID, terms.At, terms.Expires)
	}
	return true
}

func (b *batch) indexOfMemo(op *kernel.Op, place uint8) byte {
	if place == 0 {
		return 0
	}
	return b.indexOfKey(op.Records[place-1])
}

func (b *batch) indexOfKey(name []byte) byte {
	index, known := b.keyIndex[string(name)]
	if !known {
		key := string(name)
		b.keys = append(b.keys, key)
		index = byte(len(b.keys))
		b.keyIndex[key] = index
	}
	return index
}

func (b *batch) indexOfCounter(c kernel.Counter) byte {
	c.Record = 0
	index, known := b.counterIndex[c]
	if !known {
		index = byte(len(b.counterIndex) + 1)
		b.counterIndex[c] = index
		b.counters = append(binary.LittleEndian.AppendUint32(b.counters, c.ID), byte(c.Kind))
		b.counters = appendDoubles(b.counters, c.Limit, c.Window, c.Capacity, c.MaxDelay, c.Start, c.End, c.Amount)
	}
	return index
}

func appendDoubles(packed []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(float64(number)))
	}
	return packed
}

// arguments returns the script's ARGV.
func (b *batch) arguments() []any {
	if len(b.terms) == 0 {
		return []any{b.now, b.counters, b.ops}
	}
	return []any{b.now, b.counters, b.ops, b.terms}
}

func (b *batch) keysWith(prefix string) []string {
	for i, key := range b.keys {
		b.keys[i] = prefix + key
	}
	return b.keys
}

// decode copies the script's reply into the waiters' operations.
func (b *batch) decode(reply string) error {
	const valueSize = 8
	if len(reply) != b.replyValues*valueSize {
		return fmt.Errorf("redis: the script returned %d bytes instead of %d", len(reply), b.replyValues*valueSize)
	}
	next := func() int64 {
		bits := binary.LittleEndian.Uint64([]byte(reply[:valueSize]))
		reply = reply[valueSize:]
		return int64(math.Float64frombits(bits))
	}
	now := next()
	for _, w := range b.waiters {
		w.op.Now, w.op.Verdict = now, kernel.Verdict(next())
		for range w.op.Counters {
			w.op.States = append(w.op.States, kernel.State{Expires: next(), Stamp: next(), Used: next(), Extra: next()})
		}
		if w.op.Terms.Any() {
			w.op.Terms.Receipt = kernel.Receipt{ID: next(), At: next(), Expires: next()}
		}
	}
	return nil
}

func (b *batch) finish(err error) {
	for _, w := range b.waiters {
		w.done <- err
	}
}
