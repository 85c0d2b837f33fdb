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
	b.now, b.replyValues = 0, 1
}

// add appends a waiter's operation, unless the batch may be too full for it.
func (b *batch) add(w *waiter) bool {
	op := &w.op
	replyValues := b.replyValues + 1 + stateValues*len(op.Counters)
	if replyValues > maxReplyValues ||
		len(b.keyIndex)+len(op.Records) > maxIndex || len(b.counterIndex)+len(op.Counters) > maxIndex {
		return false
	}
	b.waiters, b.replyValues, b.now = append(b.waiters, w), replyValues, max(b.now, op.Now)
	b.ops = append(b.ops, byte(op.Verb), byte(len(op.Counters)))
	for _, counter := range op.Counters {
		b.ops = append(b.ops, b.indexOfCounter(counter), b.indexOfKey(op.Records[counter.Record]))
	}
	return true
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
		for _, number := range [...]int64{c.Limit, c.Window, c.Capacity, c.MaxDelay, c.Start, c.End, c.Amount} {
			b.counters = binary.LittleEndian.AppendUint64(b.counters, math.Float64bits(float64(number)))
		}
	}
	return index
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
	}
	return nil
}

func (b *batch) finish(err error) {
	for _, w := range b.waiters {
		w.done <- err
	}
}
