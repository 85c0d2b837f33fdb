package bench

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/wire"
)

// nameKind is a field of a check whose values the history keeps by name.
type nameKind struct {
	name string
	// field returns the JSON field with the n-th value.
	field func(n int) string
	// countKept is a query for the number of names that are stored. Fewer than minKept would mean
	// that the values did not reach the history as distinct names.
	countKept string
	minKept   int64
}

var nameKinds = []nameKind{
	{
		name: "Paths", field: func(n int) string { return fmt.Sprintf(`"route":"GET /docs/%s"`, word(n)) },
		countKept: "SELECT count(DISTINCT endpoint) FROM usage_details_with_recent", minKept: 200,
	},
	{
		name: "Units", field: func(n int) string { return fmt.Sprintf(`"units":{"unit_%s":1}`, word(n)) },
		countKept: "SELECT count(DISTINCT unit) FROM usage_details_with_recent", minKept: 16,
	},
	{
		name: "LabelValues", field: func(n int) string { return fmt.Sprintf(`"labels":{"project":%q}`, word(n)) },
		countKept: "SELECT count(DISTINCT value) FROM usage_labels_with_recent", minKept: 100,
	},
	{
		name: "LabelNames", field: func(n int) string { return fmt.Sprintf(`"labels":{%q:"a"}`, word(n)) },
		countKept: "SELECT count(DISTINCT name) FROM usage_labels_with_recent", minKept: 16,
	},
	{
		name: "LabelCombinations", field: func(n int) string {
			return fmt.Sprintf(`"labels":{"a":"%d","b":"%d","c":"%d"}`, n%100, n/100%100, n/10_000)
		},
		countKept: "SELECT count(DISTINCT (value, other_labels)) FROM usage_labels_with_recent WHERE name = 'a'", minKept: 2000,
	},
	{
		name: "Addresses", field: func(n int) string { return fmt.Sprintf(`"ip":"10.%d.%d.%d"`, byte(n>>16), byte(n>>8), byte(n)) },
		countKept: "SELECT count(*) FROM usage_callers WHERE kind = 'address'", minKept: 50,
	},
	{
		name: "Users", field: func(n int) string { return fmt.Sprintf(`"user":"user-%d"`, n) },
		countKept: "SELECT count(*) FROM usage_callers WHERE kind = 'user'", minKept: 50,
	},
}

// word spells n in five lowercase letters, so that it does not look like an id.
func word(n int) string {
	letters := make([]byte, 5)
	for i := range letters {
		letters[i] = 'a' + byte(n%26)
		n /= 26
	}
	return string(letters)
}

// BenchmarkDistinctNames sends a million values of each kind for one account. It needs Linux.
func BenchmarkDistinctNames(b *testing.B) {
	for _, kind := range nameKinds {
		b.Run(kind.name, func(b *testing.B) {
			// With many keys, the peak from reading the config file would hide any growth below it.
			q := serveWithFlags(b, config(rules(10_000), 1))

			fmt.Println("       values  MB at the peak     breakdowns  usage_callers  usage_names  names kept")
			before := q.measureNames(b, kind, int(100_000**pace))
			after := q.measureNames(b, kind, int(1_000_000**pace))
			printFigure("peak memory, over that at a tenth of the values", after.peakBytes/before.peakBytes, atMost(1.25))
			// If a day begins in between, its endpoints add about 800 rows.
			printFigure("rows added since a tenth of the values", float64(after.rows-before.rows), atMost(1000))
		})
	}
}

// footprint is what an instance uses in memory and in the tables that hold names.
type footprint struct {
	peakBytes float64
	rows      int64
}

// measureNames sends new values until the instance has had that many, and prints its footprint.
func (q *quotaline) measureNames(b *testing.B, kind nameKind, total int) footprint {
	b.Helper()
	q.sendNames(b, kind, total)
	q.waitUntilStored(b)
	kept := q.queryInt(b, kind.countKept)
	require.GreaterOrEqual(b, kept, kind.minKept, "names in the history")

	count := func(table string) int64 { return q.queryInt(b, "SELECT count(*) FROM "+table) }
	peak, details, callers, names := q.peakMemory(b), count("usage_details_with_recent")+count("usage_labels_with_recent"), count("usage_callers"), count("usage_names")
	fmt.Printf("    %9d  %14.1f  %13d  %13d  %11d  %10d\n", total, peak/1e6, details, callers, names, kept)
	return footprint{peakBytes: peak, rows: details + callers + names}
}

func (q *quotaline) sendNames(b *testing.B, kind nameKind, total int) {
	b.Helper()
	conn, buffer := dial(b, q.address, 0), make([]byte, 4096*wire.MaxBatchChecks)
	defer conn.Close()
	for next := int(q.decided); next < total; next += wire.MaxBatchChecks {
		items := make([]string, min(wire.MaxBatchChecks, total-next))
		for i := range items {
			items[i] = fmt.Sprintf(`{"key":%q,%s}`, secret(0), kind.field(next+i))
		}
		_, err := conn.Write(batchRequest(items))
		require.NoError(b, err)
		require.NoError(b, readResponse(conn, buffer, allowed, len(items)))
		q.decided += int64(len(items))
	}
}

// peakMemory returns the peak resident memory of a running process, in bytes.
func (s *server) peakMemory(b *testing.B) float64 {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
	require.NoError(b, err)
	line := regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)
	require.NotNil(b, line, "%s", status)
	kibibytes, err := strconv.ParseFloat(string(line[1]), 64)
	require.NoError(b, err)
	return kibibytes * 1024
}
