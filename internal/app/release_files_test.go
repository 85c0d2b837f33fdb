package app_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/storage/embedded"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// A release's files hold nothing that depends on the version of Postgres or Redis, or on the day they were made.

// resetRealTimes selects the statements that move the times from Postgres's own clock to the test's clock.
const resetRealTimes = `
	SELECT format('UPDATE %I SET %I = %L WHERE isfinite(%2$I)', table_name, column_name, '` + populatedAt + `')
	FROM information_schema.columns WHERE table_schema = 'public' AND column_default = 'now()'`

var notPortable = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|)\n`)

func dumpPostgres(t *testing.T, q *apptest.Instance, path string) {
	t.Helper()
	testenv.Execute(t, q.Config.DatabaseURL, testenv.Query[string](t, q.Config.DatabaseURL, resetRealTimes)...)
	program, err := embedded.PostgresProgram(t.Context(), "pg_dump", "")
	require.NoError(t, err)
	script, err := exec.CommandContext(t.Context(), program, "--inserts", "--no-owner", "--no-privileges", q.Config.DatabaseURL).Output()
	require.NoError(t, err)
	require.NotContains(t, string(script), time.Now().Format(time.DateOnly), "a time from the real clock")
	require.NoError(t, os.WriteFile(path, notPortable.ReplaceAll(script, nil), 0o644))
}

// redisValue is a string, a list or a sorted set.
type redisValue struct {
	String  []byte            `json:",omitempty"`
	List    [][]byte          `json:",omitempty"`
	Hash    map[string]string `json:",omitempty"`
	Members [][]byte          `json:",omitempty"`
	Scores  []float64         `json:",omitempty"`
}

func dumpRedis(t *testing.T, q *apptest.Instance, path string) {
	t.Helper()
	ctx, client, values := t.Context(), q.Redis.Client, map[string]redisValue{}
	for _, key := range client.Keys(ctx, "*").Val() {
		var value redisValue
		switch kind := client.Type(ctx, key).Val(); kind {
		case "string":
			value.String = []byte(client.Get(ctx, key).Val())
		case "list":
			require.NoError(t, client.LRange(ctx, key, 0, -1).ScanSlice(&value.List))
		case "hash":
			value.Hash = client.HGetAll(ctx, key).Val()
		case "zset":
			for _, z := range client.ZRangeWithScores(ctx, key, 0, -1).Val() {
				value.Members, value.Scores = append(value.Members, []byte(z.Member.(string))), append(value.Scores, z.Score)
			}
		default:
			t.Fatalf("%s is a %s, which redisValue cannot hold", key, kind)
		}
		values[key] = value
	}
	writeJSON(t, path, values)
}

func loadRedis(t *testing.T, q *apptest.Instance, path string) {
	t.Helper()
	ctx, pipeline := t.Context(), q.Redis.Client.Pipeline()
	for key, value := range readJSON[map[string]redisValue](t, path) {
		if value.String != nil {
			pipeline.Set(ctx, key, value.String, 0)
		}
		if value.Hash != nil {
			pipeline.HSet(ctx, key, value.Hash)
		}
		for _, item := range value.List {
			pipeline.RPush(ctx, key, item)
		}
		for i, member := range value.Members {
			pipeline.ZAdd(ctx, key, redis.Z{Member: member, Score: value.Scores[i]})
		}
		pipeline.Expire(ctx, key, time.Hour) // by the real clock; the values store their own expiry times
	}
	_, err := pipeline.Exec(ctx)
	require.NoError(t, err)
}

func writeJSON[T any](t *testing.T, path string, value T) {
	t.Helper()
	text, err := json.MarshalIndent(value, "", " ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, append(text, '\n'), 0o644))
}

func readJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &value))
	return value
}
