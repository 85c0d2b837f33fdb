package checkpoint_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/jobs/checkpoint"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAResetThatWaitedDuringARestoreStaysInForce(t *testing.T) {
	db, err := postgres.Open(t.Context(), testenv.Database(t))
	require.NoError(t, err)
	defer db.Close()
	plan, err := limiter.NewPlan("free", []limiter.Rule{{Name: "day", Limit: 100, Period: limiter.Day}})
	require.NoError(t, err)
	request := limiter.Request{Plan: plan, Subject: limiter.Subject{Account: "1"}, Cost: new(int64(90))}
	noon := limiter.WithClock(func() time.Time { return testenv.Time("2026-03-10T12:00:00Z") })

	manager := &checkpoint.Manager{DB: db, Limiter: limiter.New(memstore.New(), noon)}
	lost := limiter.New(memstore.New(), noon, limiter.WithCheckpoints(manager.Add))
	for _, l := range []*limiter.Limiter{lost, manager.Limiter} { // the second has the restored state, from before the reset
		_, err := l.Check(t.Context(), request)
		require.NoError(t, err)
	}
	require.NoError(t, lost.Set(t.Context(), request, "day", 5))

	require.NoError(t, manager.Save(t.Context()))
	standings, err := manager.Limiter.Standings(t.Context(), request)
	require.NoError(t, err)
	assert.EqualValues(t, 5, standings[0].Used)
}

func TestCopiesThatFindNoRoomAreCounted(t *testing.T) {
	var manager checkpoint.Manager
	for account := range 500_002 {
		manager.Add(limiter.Checkpoint{Quota: limiter.Quota{Account: strconv.Itoa(account)}})
	}
	manager.Add(limiter.Checkpoint{Quota: limiter.Quota{Account: "0"}})
	assert.Equal(t, 500_000, manager.Backlog())
	assert.EqualValues(t, 2, manager.Dropped())
}
