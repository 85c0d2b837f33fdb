package main

import (
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAWholePlain200Counts(t *testing.T) {
	t.Parallel()
	response := func(status, body string) string {
		return fmt.Sprintf("HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n%s", status, len(body), body)
	}
	allowed := response("200 OK", `{"allowed":true}`)
	for text, counts := range map[string]bool{
		allowed:                  true,
		allowed[:len(allowed)-1]: false,
		response("200 OK", `{"allowed":true,"degraded":true}`):  false,
		response("429 Too Many Requests", `{"allowed":false}`):  false,
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n": false,
	} {
		err := readAllowed(iotest.OneByteReader(strings.NewReader(text)), make([]byte, 256))
		assert.Equal(t, counts, err == nil, "%q: %v", text, err)
	}
}
