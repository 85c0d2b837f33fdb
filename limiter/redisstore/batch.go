package redisstore

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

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
	destination
	waiters     []*waiter
	clock       clockArgument
	keys        []string
	counters    []byte
	ops         []byte
	terms       []byte
	saved       []byte
	replyValues int
	call        *redis.Cmd

	keyIndex     map[string]byte
	counterIndex map[kernel.Counter]byte
}

// clockArgument is ARGV[1]. It notes being written to a connection, since an
// error does not tell whether that happened.
type clockArgument struct {
	now     int64
	written bool
}

func (c *clockArgument) MarshalBinary() ([]byte, error) {
	c.written = true
	return strconv.AppendInt(nil, c.now, 10), nil
}

func newBatch() *batch {
	return &batch{keyIndex: map[string]byte{}, counterIndex: map[kernel.Counter]byte{}}
}

func (b *batch) reset(to destination) {
	clear(b.keyIndex)
	clear(b.counterIndex)
	b.waiters, b.keys, b.counters, b.ops = b.waiters[:0], b.keys[:0], b.counters[:0], b.ops[:0]
	b.destination, b.terms, b.saved, b.clock.now, b.replyValues = to, b.terms[:0], b.saved[:0], 0, 1
}

// add appends a waiter's operation, unless the batch may be too full for it.
func (b *batch) add(w *waiter) bool {
	op := w.op
	verb, replyValues := byte(op.Verb), b.replyValues+1+stateValues*len(op.Counters)
	if op.Terms.Any() {
		verb, replyValues = verb+withTerms, replyValues+receiptValues
	}
	if replyValues > maxReplyValues ||
		len(b.keyIndex)+len(op.Records) > maxIndex || len(b.counterIndex)+len(op.Counters) > maxIndex {
		return false
	}
	b.waiters, b.replyValues, b.clock.now = append(b.waiters, w), replyValues, max(b.clock.now, op.Now)
	b.ops = append(b.ops, verb, byte(len(op.Counters)))
	for _, counter := range op.Counters {
		b.ops = append(b.ops, b.indexOfCounter(counter), b.indexOfKey(op.Records[counter.Record]))
	}
	for _, saved := range op.Given {
		b.saved = appendDoubles(b.saved, saved.Stamp, saved.Used, saved.Extra)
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
		b.counters = append(binary.LittleEndian.AppendUint32(b.counters, c.ID), byte(c.Kind), shadowMode(&c), flag(c.Free))
		b.counters = appendDoubles(b.counters, c.Limit, c.Window, c.Capacity, c.MaxDelay, c.Start, c.End, c.Amount)
	}
	return index
}

// shadowMode returns a value that is known to the Lua script.
func shadowMode(c *kernel.Counter) byte {
	const enforced, joint, independent = 0, 1, 2
	switch {
	case !c.Shadow:
		return enforced
	case c.Independent:
		return independent
	}
	return joint
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func appendDoubles(packed []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(float64(number)))
	}
	return packed
}

// enqueue adds the script call to a pipeline.
func (b *batch) enqueue(ctx context.Context, pipeline redis.Pipeliner, prefix string) {
	if b.asking {
		pipeline.Do(ctx, "ASKING")
	}
	command := append(make([]any, 0, len(b.keys)+8), "EVALSHA", script.Hash(), len(b.keys))
	for _, key := range b.keys {
		command = append(command, prefix+key)
	}
	b.clock.written = false
	b.call = pipeline.Do(ctx, append(command, &b.clock, b.counters, b.ops, b.terms, b.saved)...)
}

// wasNotRun reports whether a call that failed was never sent, or was turned away
// before the script began.
func (b *batch) wasNotRun() bool {
	refusal, replied := errors.AsType[redis.Error](b.call.Err())
	return !b.clock.written || (replied && !strings.Contains(refusal.Error(), "user_script"))
}

// decode copies the script's reply into the waiters' operations.
func (b *batch) decode() error {
	reply, err := b.call.Text()
	if err != nil {
		return err
	}
	const valueSize = 8
	if len(reply) != b.replyValues*valueSize {
		return fmt.Errorf("the script returned %d bytes instead of %d", len(reply), b.replyValues*valueSize)
	}
	next := func() int64 {
		bits := binary.LittleEndian.Uint64([]byte(reply[:valueSize]))
		reply = reply[valueSize:]
		return int64(math.Float64frombits(bits))
	}
	now := next()
	for _, w := range b.waiters {
		w.op.Now, w.op.Verdict, w.op.States = now, kernel.Verdict(next()), w.op.States[:0]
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
