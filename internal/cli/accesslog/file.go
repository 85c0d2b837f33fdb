package accesslog

import (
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
	formats []format
	w3c     w3cFormat
	table   *table // once a CSV header has been found
	// nearMiss is the fault of the first line that had a format, or was almost a
	// CSV header. It explains a file with no usable line better than stray text does.
	nearMiss error
	hasCost  bool

	next Entry
	// copies is how many requests the current line still stands for.
	copies int
	read   int64
	skips  Skips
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
	f := &file{name: log.Name, options: options, lines: lines, times: timeParser{zone: options.Zone, order: options.DateOrder}}
	shared := positional{subject: subjectFieldNamed(options.Subject), hasNames: options.Fields != FieldNames{}}
	f.formats = []format{newJSONFormat(options), &commonFormat{shared}, newHAProxyFormat(shared), &envoyFormat{shared}, &elbFormat{shared}}
	f.w3c = w3cFormat{options: options, times: &f.times}
	return f, nil
}

// advance reads the next request into f.next, or returns [io.EOF].
func (f *file) advance() error {
	if f.copies > 1 {
		f.copies--
		return nil
	}
	for {
		found, err := f.nextFields()
		if err == nil {
			err = found.into(&f.next, &f.times)
		}
		if err == nil {
			f.next.file, f.next.line = f, f.lines.number
			f.read++
			f.hasCost = f.hasCost || f.next.Cost != nil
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
			if !errors.Is(err, errOtherFormat) && !errors.Is(err, errNotRequest) {
				f.noteNearMiss(err)
			}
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
	line := unwrapDocker(strings.TrimLeft(string(raw), "\x00"))
	line, f.copies = unwrapRepeated(strings.TrimSpace(line))
	found, err := f.parseLine(line)
	if errors.Is(err, errOtherFormat) {
		err = f.tryAsHeader(string(raw))
	}
	return found, err
}

// parseLine reads the first entry that any format finds, after any prefix.
func (f *file) parseLine(line string) (fields, error) {
	if line == "" {
		return fields{}, errBlank
	}
	for prefixParts, text := range entryStarts(line) {
		if f.w3c.readDirective(text, prefixParts) {
			return fields{}, errBlank
		}
		if f.w3c.expectsRow(prefixParts) {
			return f.w3c.parseRow(text)
		}
		for _, format := range f.formats {
			if found, err := format.parse(text); !errors.Is(err, errOtherFormat) {
				return found, err
			}
		}
	}
	return fields{}, errOtherFormat
}

// tryAsHeader starts a table at a line of no other format, if it can.
func (f *file) tryAsHeader(line string) error {
	if strings.Contains(line, "\x00") || strings.HasPrefix(line, "PK\x03\x04") {
		return errNotText
	}
	if f.read > 0 || f.lines.number > maxPreamble {
		return fmt.Errorf("%w: %.60q", errOtherFormat, line)
	}
	table, lacks := tableUnder(line, f.lines, f.options)
	if table != nil {
		f.table, f.skips, f.nearMiss, f.copies = table, Skips{}, nil, 0
		f.times.takeZoneFrom(table.header[table.time])
		return errBlank
	}
	if lacks != nil {
		f.noteNearMiss(lacks)
	}
	return fmt.Errorf("%w (common, combined, HAProxy, Envoy, ALB, W3C, JSON), nor a CSV header such as time,subject: %.60q", errOtherFormat, line)
}

func (f *file) noteNearMiss(fault error) {
	if f.nearMiss == nil {
		f.nearMiss = fmt.Errorf("line %d: %w", f.lines.number, fault)
	}
}

// end is [io.EOF], unless the file had lines and none was of use, or none had
// the cost that the options name.
func (f *file) end() error {
	switch {
	case f.read > 0 && f.options.Fields.Cost != "" && !f.hasCost:
		return fmt.Errorf("%s: no line has a value for --cost-field %q", f.name, f.options.Fields.Cost)
	case f.read > 0 || f.skips.Count == 0:
		return io.EOF
	case f.nearMiss != nil:
		return fmt.Errorf("%s has no readable line; %w", f.name, f.nearMiss)
	}
	first := f.skips.First[0]
	return fmt.Errorf("%s has no readable line; line %d: %s", f.name, first.Line, first.Reason)
}
