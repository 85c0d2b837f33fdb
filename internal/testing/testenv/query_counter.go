package testenv

import (
	"encoding/binary"
	"io"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// CountQueries returns another URL for a [Database], and the number of queries that have been sent to that URL.
func CountQueries(tb testing.TB, databaseURL string) (countedURL string, count *atomic.Int64) {
	tb.Helper()
	const socket = ".s.PGSQL.5432"
	database, err := url.Parse(databaseURL)
	require.NoError(tb, err)
	query, count := database.Query(), new(atomic.Int64)
	proxy := startProxy(tb, socket, filepath.Join(query.Get("host"), socket), func(server io.Writer, client io.Reader) {
		client = io.TeeReader(client, server)
		// A message has a type and a length, except that the first has no type.
		for header := make([]byte, 4); ; header = make([]byte, 5) {
			if _, err := io.ReadFull(client, header); err != nil {
				return
			}
			if len(header) == 5 && (header[0] == 'E' || header[0] == 'Q') { // Execute, or a simple query
				count.Add(1)
			}
			if _, err := io.CopyN(io.Discard, client, int64(binary.BigEndian.Uint32(header[len(header)-4:]))-4); err != nil {
				return
			}
		}
	})
	query.Set("host", filepath.Dir(proxy.Socket))
	database.RawQuery = query.Encode()
	return database.String(), count
}
