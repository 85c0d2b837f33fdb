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

// Applying a list item takes about itemOverhead bytes, plus several copies of the item and its text,
// which are held by the change set, the audit log, the catalog and the response.
const (
	itemOverhead = 400
	copies       = 3
	// An account or a key is held only once as it was read. Its other forms take about accountOverhead bytes.
	accountOverhead = 620
	// minBudget is allowed without measuring free memory, which needs a garbage collection.
	minBudget = 64 << 20
)

// memoryBudget rejects a valid file that would make the process exceed its memory limit. A few
// kilobytes of aliases can expand to millions of keys.
type memoryBudget struct {
	itemBytes int64
	available int64 // available is 0 until it has been measured.
	err       error
}

// add counts an item, given the size of the text so far, and reports whether it fits.
func (b *memoryBudget) add(item reflect.Type, textSize int) bool {
	b.itemBytes += memoryOf(item)
	needed := b.itemBytes + copies*int64(textSize)
	if needed <= minBudget {
		return true
	}
	if b.available == 0 {
		b.available = max(availableMemory(), minBudget)
	}
	if needed > b.available && b.err == nil {
		b.err = model.Invalid("", fmt.Sprintf("there are too many items for the %s of free memory; "+
			"send them in parts, or raise the process's memory limit", humanize.Bytes(uint64(b.available))))
	}
	return b.err == nil
}

// memoryOf estimates what applying an item takes, apart from its text.
func memoryOf(item reflect.Type) int64 {
	size := int64(item.Size())
	if item == reflect.TypeFor[model.AccountChange]() || item == reflect.TypeFor[model.KeyChange]() {
		return accountOverhead + size
	}
	return itemOverhead + copies*size
}

func availableMemory() int64 {
	limit := debug.SetMemoryLimit(-1) // A negative value reads the limit without changing it.
	if limit == math.MaxInt64 {
		return limit
	}
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return limit - int64(stats.HeapAlloc)
}
