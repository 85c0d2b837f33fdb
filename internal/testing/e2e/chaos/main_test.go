// Package chaos_test injects faults into real processes, and verifies what docs/running/failures.md
// promises.
//
// With -full it also asserts the time bounds and prints that page's tables. Without -full the runs
// are short, and assert nothing that a slow machine could break.
package chaos_test

import (
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

var full = flag.Bool("full", false, "run every row at its full size, assert the timed promises and print the tables")

func TestMain(m *testing.M) {
	harness.Main(m)
	for _, t := range []*table{&modesTable, &historiesTable, &faultsTable, &balancesTable} {
		if *full && len(t.rows) > 0 {
			fmt.Println(t)
		}
	}
}

// fullOrQuick returns its first argument in a full run, and its second in a quick run.
func fullOrQuick[T any](whenFull, whenQuick T) T {
	if *full {
		return whenFull
	}
	return whenQuick
}

// parallelUnlessFull marks a test as parallel, except in a full run, which measures time.
func parallelUnlessFull(t *testing.T) {
	if !*full {
		t.Parallel()
	}
}

func secretOf(name string) string { return "the-secret-key-of-" + name }

// account returns an entry for a config file's list of accounts, far from the end of its billing
// month. The account has the key "main" and any otherKeys.
func account(name, plan string, otherKeys ...string) string {
	keys := fmt.Sprintf("{name: main, secret: %s}", secretOf(name))
	for _, key := range otherKeys {
		keys += fmt.Sprintf(", {name: %s, secret: %s}", key, secretOf(name+"-"+key))
	}
	return fmt.Sprintf("{name: %s, plan: %s, billing_anchor: %s, keys: [%s]}", name, plan, harness.MidmonthAnchor(), keys)
}

// table prints as Markdown.
type table struct {
	columns []string

	mu   sync.Mutex
	rows [][]string
}

func (t *table) add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = fmt.Sprint(cell)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows = append(t.rows, row)
}

func (t *table) String() string {
	rows := append([][]string{t.columns, nil}, t.rows...)
	lines := make([]string, len(rows))
	for column := range t.columns {
		width := len(t.columns[column])
		for _, row := range t.rows {
			width = max(width, len(row[column]))
		}
		for i, row := range rows {
			if row == nil {
				lines[i] += "|" + strings.Repeat("-", width+2)
			} else {
				lines[i] += fmt.Sprintf("| %-*s ", width, row[column])
			}
		}
	}
	return "\n" + strings.Join(lines, "|\n") + "|"
}
