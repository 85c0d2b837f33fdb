package accesslog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxPreamble is how far down a CSV header may stand, below titles and notes.
const maxPreamble = 100

// file reads one log, and finds out its format on the way.
type file struct {
	name    string
	options Options
	lines   *lines
	times   timeParser
	common  commonFormat
	json    jsonFormat
	table   *table // once a CSV header has been found
	// nearHeader says what a line that was almost a CSV header lacked.
	nearHeader error

	next  Entry
	read  int64
	skips Skips
}

// fatal is a fault that the following lines share, or cannot be read past.
type fatal struct{ error }

var (
	errBlank   = errors.New("the line says nothing")
	errTooLong = errors.New("is longer than 1 MiB")
	errNotText = errors.New("is not text; unpack any archive but gzip, and save a spreadsheet as CSV in UTF-8")
)

func open(log Log, options Options) (*file, error) {
	lines, err := linesOf(log.Reader)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", log.Name, err)
	}
	return &file{
		name: log.Name, options: options, lines: lines,
		times:  timeParser{zone: options.Zone, order: options.DateOrder},
		common: commonFormatFor(options.Subject), json: jsonFormatFor(options.Subject),
	}, nil
}

// advance reads the next request into f.next, or returns [io.EOF].
func (f *file) advance() error {
	for {
		found, err := f.nextFields()
		if err == nil {
			err = found.into(&f.next, &f.times)
		}
		if err == nil {
			f.next.file, f.next.line = f, f.lines.number
			f.read++
			return nil
		}
		switch _, isFatal := errors.AsType[fatal](err); {
		case errors.Is(err, io.EOF):
			return f.end()
		case isFatal:
			return fmt.Errorf("%s: %w", f.name, err)
		case errors.Is(err, errDateOrder):
			return fmt.Errorf("%s, line %d: %w", f.name, f.lines.number, err)
		case !errors.Is(err, errBlank):
			f.skips.add(f.name, f.lines.number, err)
		}
	}
}

func (f *file) nextFields() (fields, error) {
	if f.table != nil {
		return f.table.next()
	}
	raw, err := f.lines.next()
	switch {
	case errors.Is(err, io.EOF):
		return fields{}, err
	case err != nil:
		return fields{}, fatal{err}
	case f.lines.tooLong:
		return fields{}, errTooLong
	}
	// A log that was truncated in place starts with the hole that it left.
	line := string(bytes.TrimSpace(bytes.TrimLeft(raw, "\x00")))
	switch {
	case line == "":
		return fields{}, errBlank
	case line[0] == '{':
		return f.json.parse(line)
	}
	found, err := f.common.parse(line)
	if errors.Is(err, errNotCommon) {
		err = f.tryAsHeader(string(raw))
	}
	return found, err
}

// tryAsHeader starts a table at a line of no other format, if it can.
func (f *file) tryAsHeader(line string) error {
	if strings.Contains(line, "\x00") || strings.HasPrefix(line, "PK\x03\x04") {
		return errNotText
	}
	if f.read > 0 || f.lines.number > maxPreamble {
		return fmt.Errorf("%w: %.60q", errNotCommon, line)
	}
	table, lacks := tableUnder(line, f.lines, f.options.Subject)
	if table != nil {
		f.table, f.skips, f.nearHeader = table, Skips{}, nil
		f.times.takeZoneFrom(table.header[table.time])
		return errBlank
	}
	if lacks != nil && f.nearHeader == nil {
		f.nearHeader = fmt.Errorf("line %d: %w", f.lines.number, lacks)
	}
	return fmt.Errorf("%w, nor JSON, nor a CSV header such as time,subject: %.60q", errNotCommon, line)
}

// end is [io.EOF], unless the file had lines and none was of use.
func (f *file) end() error {
	if f.read > 0 || f.skips.Count == 0 {
		return io.EOF
	}
	why := f.nearHeader
	if why == nil {
		why = fmt.Errorf("line %d: %s", f.skips.First[0].Line, f.skips.First[0].Reason)
	}
	return fmt.Errorf("%s has no readable line; %w", f.name, why)
}
