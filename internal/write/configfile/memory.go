package configfile

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"runtime/debug"

	"github.com/dustin/go-humanize"

	"github.com/quotaline/quotaline/internal/model"
)

// Applying a list's item takes about itemOverhead bytes, and copies of the item and of
// its text: in the draft, the audit log, the catalog and the answer.
const (
	itemOverhead = 400
	copies       = 3
	// alwaysAffordable spares ordinary files a garbage collection.
	alwaysAffordable = 64 << 20
)

// memoryBudget refuses a valid file that would take a process past its memory limit. A
// few kilobytes of aliases can stand for millions of keys.
type memoryBudget struct {
	itemBytes int64
	available int64 // 0 until it is needed
	err       error
}

// add counts an item, given the size of the text so far, and reports whether it fits.
func (b *memoryBudget) add(item reflect.Type, textSize int) bool {
	b.itemBytes += itemOverhead + copies*int64(item.Size())
	needed := b.itemBytes + copies*int64(textSize)
	if needed <= alwaysAffordable {
		return true
	}
	if b.available == 0 {
		b.available = max(availableMemory(), alwaysAffordable)
	}
	if needed > b.available && b.err == nil {
		b.err = model.Invalid("", fmt.Sprintf("there are too many items for the %s of memory that is free; "+
			"send them in parts, or raise the process's memory limit", humanize.Bytes(uint64(b.available))))
	}
	return b.err == nil
}

func availableMemory() int64 {
	limit := debug.SetMemoryLimit(-1) // only reads it
	if limit == math.MaxInt64 {
		return limit
	}
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return limit - int64(stats.HeapAlloc)
}
