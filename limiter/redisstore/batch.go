package redisstore

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

const (
	// maxIndex limits a batch's distinct keys, counters, amounts and cells of meters, because an index is one byte.
	maxIndex = math.MaxUint8
	// maxReplyValues and maxOpBytes stay under the 8,000 values that Lua can unpack.
	maxReplyValues = 4000
	maxOpBytes     = 7000
	stateValues    = 4
	receiptValues  = 3
	// metadataFlag is added to the verb of an operation that has metadata.
	metadataFlag = 0x80

	// These formats tell Lua's struct library how to read what this file encodes.
	batchFormat    = "<dI2BBBB"
	counterFormat  = "<I4BBBdddddd"
	metadataFormat = "<BBddddd"
	savedFormat    = "<ddd"

	shadowNone, shadowJoint, shadowIndependent = 0, 1, 2
)

// batch holds the arguments of one script call, which lua/header.lua describes.
// Checks on one plan repeat the same counters, and checks of a busy subject repeat
// the same keys, so each counter and key is sent and decoded only once. Amounts are sent
// apart from counters, because they often differ with every check.
type batch struct {
	destination
	waiters []*waiter
	// The script reads all of counterKeys in advance, and otherKeys only as it needs them.
	counterKeys keyList
	otherKeys   keyList
	counters    internTable[kernel.Counter]
	amounts     internTable[int64]
	meterFields internTable[meterField]
	meterCells  internTable[meterCell]
	now         int64
	ops         []byte
	metadata    []byte
	saved       []byte
	figures     []byte // working memory
	hasMeters   bool
	hasBalances bool
	replyValues int
	main        trackedArgument // ARGV[1]
	call        *redis.Cmd
}

func newBatch() *batch {
	return &batch{
		counterKeys: newKeyList(), otherKeys: newKeyList(), counters: newInternTable(appendCounter), amounts: newInternTable(appendDouble),
		meterFields: newInternTable(appendMeterField), meterCells: newInternTable(appendMeterCell),
	}
}

func (b *batch) reset(to destination) {
	*b = batch{
		destination: to, replyValues: 1, waiters: b.waiters[:0], ops: b.ops[:0], metadata: b.metadata[:0], saved: b.saved[:0], figures: b.figures, main: b.main,
		counterKeys: b.counterKeys.emptied(), otherKeys: b.otherKeys.emptied(), counters: b.counters.emptied(), amounts: b.amounts.emptied(),
		meterFields: b.meterFields.emptied(), meterCells: b.meterCells.emptied(),
	}
}

// add appends a waiter's operation, and reports false if the batch may be too full for it.
func (b *batch) add(w *waiter) bool {
	op := w.op
	verb := byte(op.Verb)
	replyValues := b.replyValues + 1 + stateValues*len(op.Counters)
	if op.HasMetadata() {
		verb += metadataFlag
		replyValues += receiptValues
	}
	if replyValues > maxReplyValues || len(b.ops) > maxOpBytes || b.keyCount()+len(op.Records) > maxIndex ||
		b.counters.len()+len(op.Counters) > maxIndex || b.meterCells.len()+len(op.Meter.Charges) > maxIndex ||
		b.amounts.len()+len(op.Counters)+len(op.Meter.Charges) > maxIndex {
		return false
	}
	b.waiters = append(b.waiters, w)
	b.replyValues = replyValues
	b.now = max(b.now, op.Now)
	b.ops = append(b.ops, verb, byte(len(op.Counters)))
	for _, counter := range op.Counters {
		b.ops = append(b.ops, b.internCounter(counter), b.counterKeys.intern(op.Records[counter.Record]), b.amounts.intern(counter.Amount))
	}
	b.addMeter(op)
	for _, saved := range op.Inputs {
		b.saved = appendDoubles(b.saved, saved.WindowEnd(), saved.Used, saved.Refunded())
	}
	if meta := &op.Metadata; op.HasMetadata() {
		b.metadata = append(b.metadata, b.internOptionalKey(op, meta.IdempotencyRecord), b.internOptionalKey(op, meta.ReservationRecord))
		b.metadata = appendDoubles(b.metadata, meta.Fingerprint, meta.TTL, meta.ID, meta.At, meta.Expires)
	}
	return true
}

// internOptionalKey takes a record number from [kernel.Metadata] or [kernel.Meter], and returns 0 for none.
func (b *batch) internOptionalKey(op *kernel.Op, number uint8) byte {
	if number == 0 {
		return 0
	}
	return b.otherKeys.intern(op.Records[number-1])
}

func (b *batch) keyCount() int { return len(b.counterKeys.names) + len(b.otherKeys.names) }

func (b *batch) internCounter(c kernel.Counter) byte {
	c.Record, c.Amount = 0, 0
	b.hasBalances = b.hasBalances || c.Kind == kernel.Balance
	return b.counters.intern(c)
}

// appendCounter encodes a counter in counterFormat, for lua/definitions.lua.
func appendCounter(packed []byte, c kernel.Counter) []byte {
	var shadow byte = shadowNone
	if c.Shadow && c.Independent {
		shadow = shadowIndependent
	} else if c.Shadow {
		shadow = shadowJoint
	}
	packed = append(binary.LittleEndian.AppendUint32(packed, c.ID), byte(c.Kind), shadow, flag(c.Free))
	return appendDoubles(packed, c.Limit, c.Window, c.Capacity, c.MaxDelay, c.Start, c.End)
}

func appendDoubles(packed []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		packed = appendDouble(packed, number)
	}
	return packed
}

func appendDouble(packed []byte, number int64) []byte {
	return binary.LittleEndian.AppendUint64(packed, math.Float64bits(float64(number)))
}

// enqueue adds the script call to a go-redis pipeline.
func (b *batch) enqueue(ctx context.Context, commands redis.Pipeliner, store *Store) {
	if b.asking {
		commands.Do(ctx, "ASKING")
	}
	command := append(make([]any, 0, b.keyCount()+9), "EVALSHA", script.Hash(), b.keyCount())
	for _, keys := range []keyList{b.counterKeys, b.otherKeys} {
		for _, name := range keys.names {
			command = append(command, store.prefix+name)
		}
	}
	b.main = trackedArgument{value: b.appendMainArgument(b.main.value[:0])}
	command = append(command, &b.main)
	for _, argument := range b.optionalArguments(store) {
		command = append(command, argument)
	}
	b.call = commands.Do(ctx, command...)
}

func (b *batch) appendMainArgument(packed []byte) []byte {
	packed = binary.LittleEndian.AppendUint16(appendDouble(packed, b.now), uint16(b.replyValues))
	packed = append(packed, byte(len(b.counterKeys.names)), byte(b.counters.len()), byte(b.amounts.len()), flag(b.hasMeters))
	return append(append(append(packed, b.counters.encoded...), b.amounts.encoded...), b.ops...)
}

// optionalArguments leaves out the empty ones at the end, since each argument costs Redis time.
func (b *batch) optionalArguments(store *Store) [][]byte {
	var source []byte
	if b.hasBalances {
		source = []byte(store.source)
	}
	arguments := [][]byte{b.meterFields.encoded, b.meterCells.encoded, b.metadata, source, b.saved}
	for len(arguments) > 0 && len(arguments[len(arguments)-1]) == 0 {
		arguments = arguments[:len(arguments)-1]
	}
	return arguments
}

func flag(isSet bool) byte {
	if isSet {
		return 1
	}
	return 0
}

// decode copies the script's reply into the waiters' operations.
func (b *batch) decode() error {
	reply, err := b.call.Text()
	if err != nil {
		return err
	}
	const valueSize = 8
	if len(reply) < b.replyValues*valueSize {
		return fmt.Errorf("the script returned %d bytes instead of %d", len(reply), b.replyValues*valueSize)
	}
	meters := reply[b.replyValues*valueSize:]
	next := func() int64 {
		bits := binary.LittleEndian.Uint64([]byte(reply[:valueSize]))
		reply = reply[valueSize:]
		return int64(math.Float64frombits(bits))
	}
	now := next()
	for _, w := range b.waiters {
		w.op.Now, w.op.Verdict, w.op.States = now, kernel.Verdict(next()), w.op.States[:0]
		for range w.op.Counters {
			w.op.States = append(w.op.States, kernel.NewState(next(), next(), next(), next()))
		}
		if w.op.HasMetadata() {
			w.op.Metadata.Receipt = kernel.Receipt{ID: next(), At: next(), Expires: next()}
		}
		if w.op.Verb == kernel.ReadMeter {
			var hash string
			hash, meters, _ = strings.Cut(meters, "\x00")
			w.op.Meter.Charges = decodeMeter(hash)
		}
	}
	return nil
}

func (b *batch) finish(err error) {
	for _, w := range b.waiters {
		w.done <- err
	}
}
