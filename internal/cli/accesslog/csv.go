package accesslog

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// maxPrefixedHeaderBytes is the longest line that is searched for a header after a prefix.
const maxPrefixedHeaderBytes = 4096

// roundedNumber matches a long ID that a spreadsheet has rounded, making different IDs equal.
var roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?E\+\d+$`)

// csvTable reads the rows below a CSV header.
type csvTable struct {
	*columns
	rows   *csv.Reader
	feeder *lineFeeder
}

// detectCSVTable returns a table if the line is a CSV header with any common separator. If the line is
// almost a header, missingColumn says which column it lacks.
//
// A collector's prefix merges with the first column's name and hides it, so the header is assumed to
// start at the position where the most columns are recognized.
func detectCSVTable(line string, below *lineReader, options Options) (best *csvTable, missingColumn error) {
	for prefixParts, text := range entryStarts(line) {
		if prefixParts > 0 && (len(line) > maxPrefixedHeaderBytes || !couldBePrefix(strings.TrimSuffix(line, text))) {
			continue
		}
		for _, separator := range ",;\t|" {
			header, err := newCSVReader(strings.NewReader(text), separator).Read()
			if err != nil || len(header) < 2 {
				continue
			}
			found := findColumns(header, options, roleSubject, roleAddress, roleKey, roleAccount, roleUser)
			switch err := found.checkRequired("column"); {
			case err == nil && (best == nil || found.countFound() > best.countFound()):
				feeder := &lineFeeder{lines: below, prefixParts: prefixParts}
				best = &csvTable{columns: found, rows: newCSVReader(feeder, separator), feeder: feeder}
			case err != nil && (found.time >= 0 || found.subject >= 0):
				missingColumn = err
			}
		}
	}
	return best, missingColumn
}

// couldBePrefix distinguishes a collector's prefix, which has a time, a "|" or brackets, from the first
// words of a header such as "Response time,ip".
func couldBePrefix(text string) bool {
	return strings.ContainsAny(text, ":|]>") && !strings.ContainsAny(text, ",;\t")
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
	reader.FieldsPerRecord, reader.ReuseRecord = -1, true
	return reader
}

func (t *csvTable) next() (fields, error) {
	t.feeder.rowBytes = 0
	row, err := t.rows.Read()
	if err != nil {
		return fields{}, t.classifyError(err)
	}
	switch {
	case !slices.ContainsFunc(row, hasText), strings.HasSuffix(cell(row, t.time), t.header[t.time]): // concatenated files repeat the header
		return fields{}, errNoEntry
	case len(row) > len(t.header) && slices.ContainsFunc(row[len(t.header):], hasText):
		return fields{}, fmt.Errorf("has %d cells, but the header has %d; quote any cell that contains the separator", len(row), len(t.header))
	}
	found := t.extract(row)
	if strings.Contains(found.subject, "E+") && roundedNumber.MatchString(found.subject) {
		return fields{}, fmt.Errorf("the subject %.60q %w", found.subject, errLostDigits)
	}
	return found, nil
}

func hasText(cell string) bool {
	return strings.TrimSpace(cell) != ""
}

func (t *csvTable) classifyError(err error) error {
	parseErr, isSyntax := errors.AsType[*csv.ParseError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, errTooLong):
		return err
	case errors.Is(err, errOpenQuote), isSyntax && t.feeder.lines.number > t.feeder.firstLine:
		// Continuing would lose every row that was read as part of the quoted cell.
		return fatalError{fmt.Errorf("line %d %w", t.feeder.firstLine, errOpenQuote)}
	case isSyntax:
		return fmt.Errorf("is not valid CSV: %w", parseErr.Err)
	}
	return fatalError{err}
}

var errOpenQuote = errors.New("opens a quote that is not closed")

// lineFeeder feeds a [csv.Reader] one line at a time, so that line numbers stay accurate and the size
// of a row is bounded.
type lineFeeder struct {
	lines       *lineReader
	prefixParts int
	line        []byte
	unread      []byte
	firstLine   int64 // the line on which the current row starts
	rowBytes    int
}

func (f *lineFeeder) Read(p []byte) (int, error) {
	if len(f.unread) == 0 {
		line, err := f.lines.next()
		if f.rowBytes == 0 {
			f.firstLine = f.lines.number
		} else {
			f.rowBytes++ // the line break inside the row
		}
		f.rowBytes += len(line)
		switch {
		case err != nil:
			return 0, err
		case f.lines.tooLong:
			return 0, errTooLong
		case f.rowBytes > maxLineBytes:
			return 0, errOpenQuote
		}
		if f.prefixParts > 0 {
			line = []byte(dropPrefix(string(line), f.prefixParts))
		}
		f.line = append(append(f.line[:0], line...), '\n')
		f.unread = f.line
	}
	count := copy(p, f.unread)
	f.unread = f.unread[count:]
	return count, nil
}
