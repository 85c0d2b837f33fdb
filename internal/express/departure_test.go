package express_test

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const request = "GET /fast?a HTTP/1.1\r\nHost: h\r\n\r\n"

func TestARequestsContextEndsWhenItsClientLeaves(t *testing.T) {
	entered, ended := make(chan struct{}), make(chan bool)
	_, listener := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		close(entered)
		select {
		case <-r.Context().Done():
			ended <- true
		case <-time.After(time.Minute):
			ended <- false
		}
	}, true)
	conn := send(t, listener, request)
	<-entered
	require.NoError(t, conn.Close())
	assert.True(t, <-ended)
}

func TestWatchingAConnectionLosesNothingOfTheNextRequest(t *testing.T) {
	entered := make(chan struct{}, 2)
	_, listener := serve(t, func(w http.ResponseWriter, r *http.Request) {
		entered <- struct{}{}
		time.Sleep(50 * time.Millisecond) // a slow answer is what gets watched
		echo(w, r)
	}, true)
	conn := send(t, listener, request)
	<-entered
	_, err := io.WriteString(conn, request)
	require.NoError(t, err)
	require.NoError(t, conn.CloseWrite())

	all, _ := answers(t, conn)
	require.Len(t, all, 2)
	assert.Equal(t, all[0], all[1])
}
