package bench

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
)

// readResponse reads one response, which must have the given status and number of decisions, none
// of them degraded. It avoids net/http, because the client shares the CPUs with the server.
func readResponse(conn io.Reader, buffer []byte, status string, decisions int) error {
	for filled := 0; filled < len(buffer); {
		n, err := conn.Read(buffer[filled:])
		if err != nil {
			return err
		}
		filled += n
		head, body, hasHead := bytes.Cut(buffer[:filled], []byte("\r\n\r\n"))
		if !hasHead {
			continue
		}
		length, err := contentLength(head)
		switch {
		case err == nil && len(body) < length:
			continue
		case err != nil, !bytes.HasPrefix(head[len("HTTP/1.1 "):], []byte(status)), bytes.Contains(body, []byte(`degraded"`)),
			status == allowed && bytes.Count(body, []byte(`wed":true`)) != decisions:
			return fmt.Errorf("want a %s response with no degraded decision, got:\n%s", status, buffer[:filled])
		}
		return nil
	}
	return io.ErrShortBuffer
}

func contentLength(head []byte) (int, error) {
	_, rest, _ := bytes.Cut(head, []byte("Content-Length: "))
	digits, _, _ := bytes.Cut(rest, []byte("\r"))
	return strconv.Atoi(string(digits))
}

func TestOnlyACompleteUndegradedResponseCounts(t *testing.T) {
	t.Parallel()
	response := func(status, body string) string {
		return fmt.Sprintf("HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n%s", status, len(body), body)
	}
	plain := response("200 OK", `{"allowed":true}`)
	for text, counts := range map[string]bool{
		plain:                true,
		plain[:len(plain)-1]: false,
		response("200 OK", `{"allowed":true,"degraded":true}`):  false,
		response("200 OK", `{"results":[{"allowed":false}]}`):   false,
		response("429 Too Many Requests", `{"allowed":false}`):  false,
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n": false,
	} {
		err := readResponse(iotest.OneByteReader(strings.NewReader(text)), make([]byte, 256), allowed, 1)
		assert.Equal(t, counts, err == nil, "%q: %v", text, err)
	}
}
