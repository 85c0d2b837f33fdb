// Package accesslog reads access logs as one chronological stream of requests. It supports the common
// and combined formats, HAProxy, Envoy, AWS load balancers, W3C, JSON and CSV. A log may be gzipped,
// and every line may carry a prefix added by a log collector.
package accesslog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"time"
)

// Log is one file.
type Log struct {
	Name string
	io.Reader
}

// Options supply what cannot be detected from a log itself.
type Options struct {
	// Subject names the field that identifies the subject. The default is the client address.
	Subject string
	// Fields names the JSON, W3C or CSV fields that do not have the usual names.
	Fields FieldNames
	// LabelFields maps the name of a label to the JSON, W3C or CSV field that holds its value.
	LabelFields map[string]string
	// Labels are given to every request that has no value for them in LabelFields.
	Labels map[string]string
	// Zone is the time zone of times that have no offset. The default is UTC.
	Zone *time.Location
	// DateOrder is how to read a date such as 01/02/2026.
	DateOrder DateOrder
}

// FieldNames are the names that a log gives its fields, or their paths in JSON. If a name is empty, the
// field is looked up by its usual names.
type FieldNames struct {
	Time, Address, Method, Route, Cost string
}

// Entry is one request.
type Entry struct {
	Time time.Time
	// Subject is whom the request is counted for. An IPv6 address is reduced to its /64 network.
	Subject string
	// Address is the client's address, if the log has one and it is not already the subject.
	Address netip.Addr
	// HasAddress is true if either Subject or Address holds an IP address.
	HasAddress bool
	// Route has no query, and is empty if the log has none.
	Route string
	// Cost is nil if the log has none.
	Cost *int64
	// Labels may be shared between entries, and must not be changed.
	Labels map[string]string

	file *file
	line int64
}

// Skip is a line that could not be used.
type Skip struct {
	File   string `json:"file"`
	Line   int64  `json:"line"`
	Reason string `json:"reason"`
}

func (s Skip) String() string {
	return fmt.Sprintf("%s, line %d: %s", s.File, s.Line, s.Reason)
}

const maxSkipsKept = 5

// Skips counts the lines that could not be used, and keeps the first few.
type Skips struct {
	Count int64
	First []Skip
}

func (s *Skips) add(file string, line int64, reason error) {
	s.Count++
	if len(s.First) < maxSkipsKept {
		s.First = append(s.First, Skip{File: file, Line: line, Reason: reason.Error()})
	}
}

// Read merges the logs and passes their requests to emit in batches, oldest first. The callback may
// keep a batch. It is an error if a non-empty log has no readable line, or if all logs are empty.
func Read(logs []Log, options Options, emit func([]Entry) error) (Skips, error) {
	options.Zone = cmp.Or(options.Zone, time.UTC)
	var files []*file
	var names []string
	for _, log := range logs {
		f, err := open(log, options)
		if err != nil {
			return Skips{}, err
		}
		files = append(files, f)
		names = append(names, log.Name)
	}
	buffer := sorter{emit: emit}
	if err := mergeFiles(files, buffer.add); err != nil {
		return Skips{}, err
	}
	if buffer.added == 0 {
		return Skips{}, errors.New(strings.Join(names, ", ") + ": empty, so there is nothing to replay")
	}
	err := buffer.flush(len(buffer.buffered))

	var skips Skips
	for _, f := range files {
		skips.Count += f.skips.Count
		skips.First = append(skips.First, f.skips.First...)
	}
	skips.First = skips.First[:min(len(skips.First), maxSkipsKept)]
	return skips, err
}
