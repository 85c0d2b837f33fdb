package redisstore

import (
	_ "embed"

	"github.com/redis/go-redis/v9"
)

var (
	//go:embed lua/clock.lua
	clockLua string
	//go:embed lua/kernels.lua
	kernelsLua string
	//go:embed lua/records.lua
	recordsLua string
	//go:embed lua/logs.lua
	logsLua string
	//go:embed lua/counters.lua
	countersLua string
	//go:embed lua/terms.lua
	termsLua string
	//go:embed lua/merge.lua
	mergeLua string
	//go:embed lua/batch.lua
	batchLua string

	source = clockLua + kernelsLua + recordsLua + logsLua + countersLua + termsLua + mergeLua + batchLua
	script = redis.NewScript(source)
)
