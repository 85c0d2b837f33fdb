package redisstore

import (
	"cmp"
	"embed"
	"fmt"
	"regexp"

	"github.com/redis/go-redis/v9"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

//go:embed lua
var luaFiles embed.FS

// luaOrder is the order in which the files are joined. A file can use only earlier ones.
var luaOrder = []string{"header", "definitions", "algorithms", "records", "logs", "balances", "counters", "metadata", "merge", "meters", "main"}

// luaConstants are the values that Go and the script must agree on.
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

	"BATCH_FORMAT": batchFormat, "COUNTER_FORMAT": counterFormat, "COUNTER_SIZE": len(appendCounter(nil, kernel.Counter{})),
	"METADATA_FORMAT": metadataFormat, "METADATA_FLAG": metadataFlag, "SAVED_FORMAT": savedFormat,
	"METER_FIELD_FORMAT": meterFieldFormat, "FIRST_USE_FIGURE": firstUseFigure,
	"SHADOW_NONE": shadowNone, "SHADOW_JOINT": shadowJoint, "SHADOW_INDEPENDENT": shadowIndependent,
	"STATE_VALUES": stateValues, "RECEIPT_VALUES": receiptValues,
}

var (
	luaConstantName = regexp.MustCompile(`\b[A-Z][A-Z_]+\b`)
	// luaDeclaration matches a constant that only the script needs, such as "local WIDE = 1".
	luaDeclaration = regexp.MustCompile(`(?m)^ *local ([A-Z][A-Z_]+) = (\d+|'.*')$`)
	scriptSource   = inlineConstants(joinLuaFiles())
	script         = redis.NewScript(scriptSource)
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

// inlineConstants replaces each constant's name with its value. Lua has no constants, and every
// call would allocate a variable that functions share.
func inlineConstants(source string) string {
	literals := map[string]string{}
	for name, value := range luaConstants {
		if text, isText := value.(string); isText {
			literals[name] = "'" + text + "'"
		} else {
			literals[name] = fmt.Sprintf("%d", value)
		}
	}
	for _, declaration := range luaDeclaration.FindAllStringSubmatch(source, -1) {
		literals[declaration[1]] = declaration[2]
	}
	return luaConstantName.ReplaceAllStringFunc(luaDeclaration.ReplaceAllString(source, ""), func(name string) string {
		return cmp.Or(literals[name], name)
	})
}
