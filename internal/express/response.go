package express

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// response is an [http.ResponseWriter] whose memory serves a whole connection.
type response struct {
	header http.Header
	status int
	body   []byte

	date  []byte
	names []string // of the last response, sorted; the next mostly has the same
	text  []byte
}

func (r *response) Header() http.Header { return r.header }

func (r *response) WriteHeader(status int) { r.status = cmp.Or(r.status, status) }

func (r *response) Write(p []byte) (int, error) {
	r.body = append(r.body, p...)
	return len(p), nil
}

// finish returns the response as it goes on the wire, and starts the next.
func (r *response) finish(last bool) []byte {
	status := cmp.Or(r.status, http.StatusOK)
	if last {
		r.header["Connection"] = []string{"close"}
	}
	text := strconv.AppendInt(append(r.text[:0], "HTTP/1.1 "...), int64(status), 10)
	text = append(append(text, ' '), http.StatusText(status)...)

	whole, same := r.appendHeader(text)
	if !same {
		r.names = slices.Sorted(maps.Keys(r.header))
		whole, _ = r.appendHeader(text)
	}
	text = append(append(whole, "\r\nDate: "...), r.date...)
	text = strconv.AppendInt(append(text, "\r\nContent-Length: "...), int64(len(r.body)), 10)
	r.text = append(append(text, "\r\n\r\n"...), r.body...)

	clear(r.header)
	r.status, r.body = 0, r.body[:0]
	return r.text
}

// appendHeader reports whether names were those of the header.
func (r *response) appendHeader(text []byte) (_ []byte, same bool) {
	for _, name := range r.names {
		values, present := r.header[name]
		if !present {
			return text, false
		}
		for _, value := range values {
			if strings.IndexByte(value, '\n') < 0 && strings.IndexByte(value, '\r') < 0 {
				text = append(append(append(append(text, "\r\n"...), name...), ": "...), value...)
			}
		}
	}
	return text, len(r.names) == len(r.header)
}
