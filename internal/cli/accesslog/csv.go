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

// maxPrefixedHeader is the longest line that is searched for a header after a prefix.
const maxPrefixedHeader = 4096

// roundedNumber is how a spreadsheet saves a long id, which many others then share.
var roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?E\+\d+$`)

// table reads the rows under a CSV header.
type table struct {
	*columns
	rows *csv.Reader
	feed *rowFeed
}

// tableUnder returns a table if the line is a header, with any separator.
// Otherwise it may say what a near miss lacks.
//
// A prefix joins the name of the first column and hides it, so the header is
// taken to start where the most columns are known.
func tableUnder(line string, below *lines, options Options) (best *table, lacks error) {
	for prefixParts, text := range entryStarts(line) {
		if prefixParts > 0 && (len(line) > maxPrefixedHeader || !couldBePrefix(strings.TrimSuffix(line, text))) {
			continue
		}
		for _, separator := range ",;\t|" {
			header, err := csvReader(strings.NewReader(text), separator).Read()
			if err != nil || len(header) < 2 {
				continue
			}
			found := columnsOf(header, options, roleSubject, roleAddress, roleKey, roleAccount, roleUser)
			switch err := found.missing("column"); {
			case err == nil && (best == nil || found.known() > best.known()):
				feed := &rowFeed{lines: below, prefixParts: prefixParts}
				best = &table{columns: found, rows: csvReader(feed, separator), feed: feed}
			case err != nil && (found.time >= 0 || found.subject >= 0):
				lacks = err
			}
		}
	}
	return best, lacks
}

// couldBePrefix tells a prefix, which has a time, a bar or brackets, from the
// start of a header such as "Response time,ip".
func couldBePrefix(text string) bool {
	return strings.ContainsAny(text, ":|]>") && !strings.ContainsAny(text, ",;\t")
}

func csvReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
	reader.FieldsPerRecord, reader.ReuseRecord = -1, true
	return reader
}

func (t *table) next() (fields, error) {
	t.feed.startRow()
	row, err := t.rows.Read()
	if err != nil {
		return fields{}, t.explain(err)
	}
	switch {
	case !slices.ContainsFunc(row, hasText), strings.HasSuffix(cell(row, t.time), t.header[t.time]): // joined files repeat the header
		return fields{}, errBlank
	case len(row) > len(t.header) && slices.ContainsFunc(row[len(t.header):], hasText):
		return fields{}, fmt.Errorf("has %d cells under a header of %d; quote a cell that holds the separator", len(row), len(t.header))
	}
	found := t.read(row)
	if strings.Contains(found.subject, "E+") && roundedNumber.MatchString(found.subject) {
		return fields{}, fmt.Errorf("the subject %.60q %w", found.subject, errLostDigits)
	}
	return found, nil
}

func hasText(cell string) bool {
	return strings.TrimSpace(cell) != ""
}

func (t *table) explain(err error) error {
	bad, isSyntax := errors.AsType[*csv.ParseError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, errTooLong):
		return err
	case errors.Is(err, errOpenQuote), isSyntax && t.feed.lines.number > t.feed.firstLine:
		// Going on would lose every row that the quote has swallowed.
		return fatal{fmt.Errorf("line %d %w", t.feed.firstLine, errOpenQuote)}
	case isSyntax:
		return fmt.Errorf("is not valid CSV: %w", bad.Err)
	}
	return fatal{err}
}

var errOpenQuote = errors.New("opens a quote that is not closed")

// rowFeed gives a [csv.Reader] one line at a time, so that line numbers hold
// and no row grows without bound.
type rowFeed struct {
	lines       *lines
	prefixParts int
	line        []byte
	unread      []byte
	firstLine   int64 // of the row
	rowBytes    int
}

func (f *rowFeed) startRow() {
	f.rowBytes = 0
}

func (f *rowFeed) Read(into []byte) (int, error) {
	if len(f.unread) == 0 {
		line, err := f.lines.next()
		if f.rowBytes == 0 {
			f.firstLine = f.lines.number
		}
		switch f.rowBytes += len(line) + min(f.rowBytes, 1); {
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
	count := copy(into, f.unread)
	f.unread = f.unread[count:]
	return count, nil
}
