package check_test

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const withToken = "Authorization: Bearer " + apptest.Token

// checkURL returns the base URL of the port that is under test.
func checkURL(q *apptest.Instance) string {
	return cmp.Or(q.CheckPortURL, q.URL)
}

// rawPost is a request as it goes on the wire.
func rawPost(path, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: q\r\n%s\r\nContent-Length: %d\r\n\r\n%s", path, withToken, len(body), body)
}

// rawAnswer is a response without the headers that differ between net/http and fasthttp.
type rawAnswer struct {
	Status int
	Header http.Header
	Body   string
}

// pipeline writes the parts to one connection without waiting for answers, and
// then returns an answer for each method.
func pipeline(t *testing.T, url string, parts, methods []string) (answers []rawAnswer) {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(url, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	go func() {
		for _, part := range parts {
			_, _ = io.WriteString(conn, part) // a failure shows as a missing answer
		}
	}()
	for incoming := bufio.NewReader(conn); len(answers) < len(methods); {
		response, err := http.ReadResponse(incoming, &http.Request{Method: methods[len(answers)]})
		require.NoError(t, err, "answer %d", len(answers))
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		if response.StatusCode != http.StatusContinue {
			response.Header.Del("Date")
			answers = append(answers, rawAnswer{response.StatusCode, response.Header, string(body)})
		}
	}
	return answers
}

func TestPipelinedChecksLoseNoByteWhileRedisStalls(t *testing.T) {
	q := start(t, "name: hour, limit: 1000000, window: 1h")
	const checks, cost = 300, 1900
	var parts, methods []string
	for range checks {
		parts, methods = append(parts, rawPost("/check", with(`"cost": 1900`))), append(methods, http.MethodPost)
	}
	require.NoError(t, q.Redis.Client.ClientPause(t.Context(), 30*time.Millisecond).Err())

	for i, answer := range pipeline(t, checkURL(q), parts, methods) {
		require.Equal(t, fmt.Sprint((i+1)*cost), answer.Header.Get("X-RateLimit-Used"), answer.Body)
	}
}

func TestAnEmptyLineAfterABodyIsIgnored(t *testing.T) {
	q := start(t, "name: hour, limit: 10, window: 1h")
	request := rawPost("/check", byFirstKey) + "\r\n"
	answers := pipeline(t, checkURL(q), []string{request, request}, []string{http.MethodPost, http.MethodPost})
	assert.Equal(t, "2", answers[1].Header.Get("X-RateLimit-Used"))
}

func TestAMalformedRequestIsRefusedAndChargesNothing(t *testing.T) {
	q := start(t, "name: hour, limit: 1, window: 1h")
	const rest = "\r\n" + withKey + "\r\n\r\n"
	malformed := []string{
		"GET /check HTTP/1.1" + rest,
		"GET /check/envoy/%zz HTTP/1.1\r\nHost: q" + rest,
		"GET /check HTTP/1.1\r\nHost: q\r\nContent-Length: 1\r\nContent-Length: 2" + rest,
		"GET /check HTTP/1.1\r\nHost: q\r\nContent-Length : 0" + rest,
		"GET /check HTTP/1.1\r\nHost: q\r\nX-Forwarded-Uri: /a\x00b" + rest,
		"GET /check HTTP/1.1\r\nHost: a b" + rest,
	}
	for _, request := range malformed {
		assert.Equal(t, http.StatusBadRequest, pipeline(t, checkURL(q), []string{request}, []string{http.MethodGet})[0].Status, request)
	}
	assert.Equal(t, 1, q.Passes(2, byFirstKey))
	assert.Empty(t, q.Log.String())
}

func TestABodyThatIsCutShortChargesNothing(t *testing.T) {
	q := start(t, "name: hour, limit: 1, window: 1h")
	for _, padding := range []int{10, 9000} { // fasthttp reads the first 8 KiB ahead
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(checkURL(q), "http://"))
		require.NoError(t, err)
		request := rawPost("/check", byFirstKey+strings.Repeat(" ", padding))
		_, err = io.WriteString(conn, request[:len(request)-5])
		require.NoError(t, err)
		require.NoError(t, conn.(*net.TCPConn).CloseWrite())
		answer, _ := io.ReadAll(conn)
		assert.NotContains(t, string(answer), "200 OK", padding)
		require.NoError(t, conn.Close())
	}
	assert.Equal(t, 1, q.Passes(2, byFirstKey))
}

func TestHeadersAsLargeAsGatewaysPassOnAreRead(t *testing.T) {
	q := start(t, "name: hour, limit: 1, window: 1h")
	q.Do("GET /check", "", withKey, "Cookie: "+strings.Repeat("c", 60<<10)).Expect(http.StatusOK)
}
