package redisstore

import (
	"embed"
	"fmt"
	"regexp"

	"github.com/redis/go-redis/v9"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

//go:embed lua
var luaFiles embed.FS

// luaOrder is the order in which the files are joined. A file can use only earlier ones.
var luaOrder = []string{"header", "algorithms", "records", "logs", "balances", "counters", "metadata", "merge", "meters", "main"}

// luaConstants are the values that Go and the script must agree on. Each name in the Lua
// source is replaced with its value, which costs the script less than a variable would.
var luaConstants = map[string]any{
	"VERB_TAKE": kernel.Take, "VERB_SET": kernel.Set, "VERB_SETTLE": kernel.Settle,
	"VERB_EXTEND": kernel.Extend, "VERB_ADD": kernel.Add, "VERB_MERGE": kernel.Merge, "VERB_READ_METER": kernel.ReadMeter,

	"VERDICT_ALLOWED": kernel.Allowed, "VERDICT_REFUSED": kernel.Refused, "VERDICT_WRONG_PERIOD": kernel.WrongPeriod,
	"VERDICT_UNREADABLE": kernel.Unreadable, "VERDICT_REPLAYED": kernel.Replayed,
	"VERDICT_CONFLICT": kernel.Conflict, "VERDICT_EXPIRED": kernel.Expired, "VERDICT_NO_BALANCE": kernel.NoBalance,

	"FIXED_WINDOW": kernel.FixedWindow, "SLIDING_WINDOW": kernel.SlidingWindow, "SLIDING_LOG": kernel.SlidingLog,
	"TOKEN_BUCKET": kernel.TokenBucket, "LEAKY_BUCKET": kernel.LeakyBucket, "CONCURRENCY": kernel.Concurrency,
	"BALANCE": kernel.Balance, "LAST_OWN_RECORD_KIND": kernel.Balance,

	"MAX_USED": int64(kernel.MaxUsed), "MAX_REFUNDED": int64(kernel.MaxRefunded), "MAX_REFILL_TIME": int64(kernel.MaxRefillTime),
	"REPLAY_WINDOW": kernel.ReplayWindow, "IDEMPOTENCY_RETENTION": kernel.IdempotencyRetention,
	"SETTLE_GRACE": kernel.SettleGrace, "METER_RETENTION": int64(kernel.MeterRetention), "NEVER": int64(kernel.Never),

	"COUNTER_FORMAT": counterFormat, "COUNTER_SIZE": len(appendCounter(nil, kernel.Counter{})),
	"METADATA_FORMAT": metadataFormat, "METADATA_FLAG": metadataFlag, "SAVED_FORMAT": savedFormat,
	"METER_FIELD_FORMAT": meterFieldFormat, "FIRST_USE_FIGURE": firstUseFigure,
	"SHADOW_NONE": shadowNone, "SHADOW_JOINT": shadowJoint, "SHADOW_INDEPENDENT": shadowIndependent,
	"STATE_VALUES": stateValues, "RECEIPT_VALUES": receiptValues,
}

var (
	luaConstantName = regexp.MustCompile(`\b[A-Z][A-Z_]+\b`)
	scriptSource    = luaConstantName.ReplaceAllStringFunc(joinLuaFiles(), luaLiteral)
	script          = redis.NewScript(scriptSource)
)

func joinLuaFiles() string {
	var source []byte
	for _, name := range luaOrder {
		text, err := luaFiles.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		source = append(source, text...)
	}
	return string(source)
}

// luaLiteral returns the value of one of luaConstants as Lua source, and any other name unchanged.
func luaLiteral(name string) string {
	switch value := luaConstants[name].(type) {
	case nil:
		return name
	case string:
		return "'" + value + "'"
	default:
		return fmt.Sprintf("%d", value)
	}
}
