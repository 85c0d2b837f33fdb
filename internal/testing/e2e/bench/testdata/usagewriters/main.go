// Usagewriters stores usage through eight recorders as fast as it can, for BenchmarkUsageWriters.
// It prints the number of rows, the time that storing them took, and the longest wait for a fold,
// both in nanoseconds.
//
// The benchmark builds this file in the current source tree and in a release's, each time with the
// recorder.go from the folder of that name. All that differs between the builds belongs there.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/model"
)

const writers = 8

var (
	databaseURL = flag.String("database-url", "", "the database, whose keys are used")
	length      = flag.Duration("length", time.Second, "how long the writers begin new flushes")
	syncEach    = flag.Bool("sync", false, "wait until each flush can be read, instead of leaving that to the background")
	distinct    = flag.Bool("distinct", false, "give every row a key of its own, so that no two merge")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	keys, err := loadKeys(ctx)
	if err != nil {
		return fmt.Errorf("load the keys: %w", err)
	}
	recorders := make([]*recorder, writers)
	for i := range recorders {
		recorders[i], err = openRecorder(ctx, *databaseURL)
		if err != nil {
			return err
		}
	}

	start := time.Now()
	l := load{keys: keys, end: start.Add(*length)}
	var writing errgroup.Group
	for _, r := range recorders {
		writing.Go(func() error { return l.write(ctx, r) })
	}
	if err := writing.Wait(); err != nil {
		return err
	}
	elapsed := time.Since(start)

	var lag time.Duration
	for _, r := range recorders {
		lag = max(lag, r.longestLag())
	}
	fmt.Println(l.flushes.Load()*int64(len(keys)), elapsed.Nanoseconds(), lag.Nanoseconds())
	return nil
}

func loadKeys(ctx context.Context) ([]model.Scope, error) {
	conn, err := pgx.Connect(ctx, *databaseURL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, "SELECT account_id, id AS key_id FROM keys ORDER BY id") // CollectRows reports the error.
	return pgx.CollectRows(rows, pgx.RowToStructByNameLax[model.Scope])
}

// load is the work that the writers share.
type load struct {
	keys    []model.Scope
	end     time.Time
	flushes atomic.Int64
}

// write flushes one check for each key, again and again. It returns once all of them can be read.
func (l *load) write(ctx context.Context, r *recorder) error {
	flush := r.sync
	if !*syncEach {
		flush = r.flush
		r.start(ctx)
	}
	for more := true; more; more = time.Now().Before(l.end) {
		n := l.flushes.Add(1)
		r.record(l.scopes(n), n)
		if err := flush(ctx); err != nil {
			return err
		}
	}
	return r.sync(ctx)
}

// scopes returns the keys of the n-th flush.
func (l *load) scopes(n int64) []model.Scope {
	if !*distinct {
		return l.keys
	}
	// The history does not require a key to exist.
	scopes := make([]model.Scope, len(l.keys))
	for i, key := range l.keys {
		scopes[i] = model.Scope{AccountID: key.AccountID, KeyID: n<<32 + key.KeyID}
	}
	return scopes
}
