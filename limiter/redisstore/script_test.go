package redisstore

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// Redis reports an undefined name only when a call reaches it, which may be rare.
func TestEveryLuaConstantIsDefinedOnce(t *testing.T) {
	t.Parallel()
	code := regexp.MustCompile(`--.*|'[^'\n]*'`).ReplaceAllString(joinLuaFiles(), "")
	locals := strings.Join(regexp.MustCompile(`local [\w, ]+`).FindAllString(code, -1), " ")
	declared := append(luaConstantName.FindAllString(locals, -1), "KEYS", "ARGV")
	used := luaConstantName.FindAllString(code, -1)
	for name := range luaConstants {
		assert.Contains(t, used, name, "the script does not use this entry of luaConstants")
		assert.NotContains(t, declared, name, "the script declares a name that is in luaConstants")
		declared = append(declared, name)
	}
	assert.Subset(t, declared, used, "add the missing name to luaConstants")
}

func TestEveryCounterFieldReachesTheScript(t *testing.T) {
	t.Parallel()
	base := kernel.Counter{Shadow: true}
	for field := range reflect.TypeFor[kernel.Counter]().Fields() {
		if field.Name == "Record" || field.Name == "Amount" { // They are sent with the operation instead.
			continue
		}
		changed := base
		switch value := reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index); {
		case value.CanInt():
			value.SetInt(1)
		case value.CanUint():
			value.SetUint(1)
		default:
			value.SetBool(!value.Bool())
		}
		assert.NotEqual(t, appendCounter(nil, base), appendCounter(nil, changed),
			"add Counter.%s to appendCounter, to counterFormat and to lua/definitions.lua", field.Name)
	}
}

func TestTheLargestOperationFitsInABatch(t *testing.T) {
	t.Parallel()
	const maxCounters = 64
	op := &kernel.Op{Records: [][]byte{[]byte("meter")}, Meter: kernel.Meter{Record: 1}}
	for n := range maxCounters {
		op.Records = append(op.Records, fmt.Append(nil, "record", n))
		op.Counters = append(op.Counters, kernel.Counter{ID: uint32(n), Record: uint8(n + 1), Amount: int64(n + 1)})
	}
	for n := range kernel.MaxMeterCharges {
		op.Meter.Charges = append(op.Meter.Charges, kernel.MeterCharge{Figure: fmt.Sprint("figure", n), Amount: int64(-n - 1)})
	}
	b := newBatch()
	b.reset(destination{})
	assert.True(t, b.add(&waiter{op: op}), "it would wait for ever")
	assert.Len(t, b.amounts.indexes, maxCounters+kernel.MaxMeterCharges)
	assert.False(t, b.add(&waiter{op: &kernel.Op{Counters: make([]kernel.Counter, 2)}}), "two more amounts may need an index past 255")
}
