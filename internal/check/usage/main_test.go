package usage

import (
	"bytes"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var (
	noon    = testenv.Time("2026-03-10T12:00:00Z")
	acmeKey = model.Scope{AccountID: 1, KeyID: 2}
	basic   = &model.PlanVersion{Plan: model.Plan{Name: "basic", Rules: []model.Rule{{Name: "minute", Limit: 5, Window: "1m"}}}}
)

// fixture is a database with one account, whose id is 1.
type fixture struct {
	t   *testing.T
	db  *postgres.DB
	url string
	log bytes.Buffer
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{t: t, url: testenv.Database(t)}
	var err error
	f.db, err = postgres.Open(t.Context(), f.url)
	require.NoError(t, err)
	t.Cleanup(f.db.Close)
	testenv.Execute(t, f.url, "INSERT INTO plans VALUES ('basic', 'basic', 1, 1)")
	f.addAccount(1, "acme")
	return f
}

// addAccount returns the scope of a key of the new account.
func (f *fixture) addAccount(id int64, name string) model.Scope {
	f.t.Helper()
	testenv.Execute(f.t, f.url, fmt.Sprintf("INSERT INTO accounts VALUES (%d, '%s', '', 'basic', 'UTC', '', false, NULL, '2026-01-01', 1)", id, name))
	return model.Scope{AccountID: id, KeyID: id + 1}
}

func (f *fixture) newRecorder() *Recorder {
	return NewRecorder(f.db, func() time.Time { return noon }, slog.New(slog.NewTextHandler(&f.log, nil)))
}

func (f *fixture) sync(r *Recorder) {
	f.t.Helper()
	require.NoError(f.t, r.Sync(f.t.Context()))
}

func (f *fixture) flush(r *Recorder) {
	f.t.Helper()
	_, err := r.appendBatch(f.t.Context())
	require.NoError(f.t, err)
}

func (f *fixture) query(sql string) []string {
	f.t.Helper()
	return testenv.Query[string](f.t, f.url, sql)
}

// check returns an allowed check of cost 1.
func check(scope model.Scope, at time.Time) *Decision {
	return &Decision{
		Scope: scope, At: at, Periods: new(model.Account).PeriodsAt(limiter.Calendar{}, at), Plan: "basic", Version: basic, Requests: 1, Cost: 1,
	}
}
