package accesslog

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
)

// maxPreambleLines is the last line on which a CSV header may appear, below titles and notes.
const maxPreambleLines = 100

// file reads one log, and detects its format while reading.
type file struct {
	name    string
	options Options
	lines   *lineReader
	times   timeParser
	formats []format
	w3c     w3cFormat
	table   *csvTable // nil until a CSV header is found
	// bestError is the error of the first line that was in a known format or was almost a CSV header.
	// If no line is usable, it explains why better than an error about unrelated text.
	bestError error
	hasCost   bool
	// unseenLabels holds those of [Options.LabelFields] for which no line has had a value yet.
	unseenLabels map[string]string

	next Entry
	// repeats is how many requests are left in the current line, which rsyslog may have folded.
	repeats    int
	entryCount int64
	skips      Skips
}

// fatalError ends the file, because later lines would fail in the same way or cannot be reached.
type fatalError struct{ error }

var (
	errNoEntry = errors.New("the line contains no request")
	errTooLong = errors.New("is longer than 1 MiB")
	errNotText = errors.New("is not text; extract any archive other than gzip, and save a spreadsheet as CSV in UTF-8")
)

func open(log Log, options Options) (*file, error) {
	lines, err := newLineReader(log.Reader)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", log.Name, err)
	}
	f := &file{name: log.Name, options: options, lines: lines, times: timeParser{zone: options.Zone, order: options.DateOrder}}
	shared := positional{subject: subjectFieldNamed(options.Subject), hasFieldNames: options.Fields != FieldNames{} || len(options.LabelFields) > 0}
	f.unseenLabels = maps.Clone(options.LabelFields)
	f.formats = []format{newJSONFormat(options), &commonFormat{shared}, newHAProxyFormat(shared), &envoyFormat{shared}, &elbFormat{shared}}
	f.w3c = w3cFormat{options: options, times: &f.times}
	return f, nil
}

// advance reads the next request into f.next, or returns [io.EOF].
func (f *file) advance() error {
	if f.repeats > 1 {
		f.repeats--
		return nil
	}
	for {
		found, err := f.nextFields()
		if err == nil {
			err = found.parseInto(&f.next, &f.times)
		}
		if err == nil {
			f.next.Labels, err = f.labelsOf(&found)
		}
		if err == nil {
			f.next.file, f.next.line = f, f.lines.number
			f.entryCount++
			f.hasCost = f.hasCost || f.next.Cost != nil
			return nil
		}
		_, isFatal := errors.AsType[fatalError](err)
		switch {
		case errors.Is(err, io.EOF):
			return f.errorAtEOF()
		case isFatal:
			return fmt.Errorf("%s: %w", f.name, err)
		case errors.Is(err, errDateOrder):
			return fmt.Errorf("%s, line %d: %w", f.name, f.lines.number, err)
		case !errors.Is(err, errNoEntry):
			f.skips.add(f.name, f.lines.number, err)
			if !errors.Is(err, errOtherFormat) && !errors.Is(err, errNotRequest) {
				f.recordBestError(err)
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
		return fields{}, fatalError{err}
	case f.lines.tooLong:
		return fields{}, errTooLong
	}
	// A log that was truncated in place starts with NUL bytes, up to the writer's old offset.
	line := unwrapDocker(strings.TrimLeft(string(raw), "\x00"))
	line, f.repeats = unwrapRepeated(strings.TrimSpace(line))
	found, err := f.parseLine(line)
	if errors.Is(err, errOtherFormat) {
		err = f.tryCSVHeader(string(raw))
	}
	return found, err
}

// parseLine skips any prefix and parses the first entry that some format recognizes.
func (f *file) parseLine(line string) (fields, error) {
	if line == "" {
		return fields{}, errNoEntry
	}
	for prefixParts, text := range entryStarts(line) {
		if f.w3c.readDirective(text, prefixParts) {
			return fields{}, errNoEntry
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

// tryCSVHeader switches the file to CSV if a line in no other format is a CSV header.
func (f *file) tryCSVHeader(line string) error {
	if strings.Contains(line, "\x00") || strings.HasPrefix(line, "PK\x03\x04") {
		return errNotText
	}
	if f.entryCount > 0 || f.lines.number > maxPreambleLines {
		return fmt.Errorf("%w: %.60q", errOtherFormat, line)
	}
	table, missingColumn := detectCSVTable(line, f.lines, f.options)
	if table != nil {
		f.table = table
		f.skips, f.bestError, f.repeats = Skips{}, nil, 0 // the lines above the header do not count
		f.times.setZoneFromHeading(table.header[table.time])
		return errNoEntry
	}
	if missingColumn != nil {
		f.recordBestError(missingColumn)
	}
	return fmt.Errorf("%w (common, combined, HAProxy, Envoy, ALB, W3C, JSON), and is not a CSV header such as time,subject: %.60q", errOtherFormat, line)
}

func (f *file) recordBestError(err error) {
	if f.bestError == nil {
		f.bestError = fmt.Errorf("line %d: %w", f.lines.number, err)
	}
}

// errorAtEOF returns [io.EOF], unless the file had lines but none was usable, or no line had a cost or
// label field that the options name.
func (f *file) errorAtEOF() error {
	switch {
	case f.entryCount > 0 && f.options.Fields.Cost != "" && !f.hasCost:
		return fmt.Errorf("%s: no line has a value for --cost-field %q", f.name, f.options.Fields.Cost)
	case f.entryCount > 0 && len(f.unseenLabels) > 0:
		return f.unseenLabelError()
	case f.entryCount > 0 || f.skips.Count == 0:
		return io.EOF
	case f.bestError != nil:
		return fmt.Errorf("%s has no readable line; %w", f.name, f.bestError)
	}
	first := f.skips.First[0]
	return fmt.Errorf("%s has no readable line; line %d: %s", f.name, first.Line, first.Reason)
}
