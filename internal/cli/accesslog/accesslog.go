// Package accesslog reads access logs as one stream of requests in order of
// time. It knows the common and combined log formats, those of HAProxy, Envoy
// and AWS's load balancers, W3C's, JSON and CSV. Each may be gzipped, and may
// have a collector's prefix on every line.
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

// Options say what a log cannot say of itself.
type Options struct {
	// Subject names the field that is counted: by default the client address.
	Subject string
	// Fields names fields of JSON, W3C or CSV that lack the usual names.
	Fields FieldNames
	// Zone is that of times without an offset: by default UTC.
	Zone *time.Location
	// DateOrder is how to read a date such as 01/02/2026.
	DateOrder DateOrder
}

// FieldNames are the names that a log gives its fields, or their paths in JSON.
// A field whose name is empty is looked for under the usual ones.
type FieldNames struct {
	Time, Address, Method, Route, Cost string
}

// Entry is one request.
type Entry struct {
	Time time.Time
	// Subject is who is counted. An IPv6 address is given as its /64 network.
	Subject string
	// Address is the client's, if the log has it and it is not the subject.
	Address netip.Addr
	// HasAddress says that Subject or Address is one.
	HasAddress bool
	// Route has no query, and is empty if the log has none.
	Route string
	// Cost is nil if the log has none.
	Cost *int64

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

const skipsKept = 5

// Skips counts the lines that could not be used, and keeps the first few.
type Skips struct {
	Count int64
	First []Skip
}

func (s *Skips) add(file string, line int64, reason error) {
	if s.Count++; len(s.First) < skipsKept {
		s.First = append(s.First, Skip{File: file, Line: line, Reason: reason.Error()})
	}
}

func (s *Skips) merge(other Skips) {
	s.Count += other.Count
	s.First = append(s.First, other.First[:min(len(other.First), skipsKept-len(s.First))]...)
}

// Read merges the logs, and hands their requests to take in batches, oldest
// first. A batch is take's to keep. A log with lines of which none can be read
// is an error, and so are logs without any request.
func Read(logs []Log, options Options, take func([]Entry) error) (Skips, error) {
	options.Zone = cmp.Or(options.Zone, time.UTC)
	files := make([]*file, len(logs))
	for i, log := range logs {
		var err error
		if files[i], err = open(log, options); err != nil {
			return Skips{}, err
		}
	}
	order := sorter{take: take}
	if err := merge(files, order.add); err != nil {
		return Skips{}, err
	}
	if order.added == 0 {
		names := make([]string, len(logs))
		for i, log := range logs {
			names[i] = log.Name
		}
		return Skips{}, errors.New(strings.Join(names, ", ") + ": empty, so there is nothing to replay")
	}
	err := order.release(len(order.held))

	var skips Skips
	for _, f := range files {
		skips.merge(f.skips)
	}
	return skips, err
}
