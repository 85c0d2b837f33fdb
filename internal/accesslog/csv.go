package accesslog

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// roundedNumber is how a spreadsheet saves a long id, which many others then share.
var roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?E\+\d+$`)

// table reads the rows under a CSV header.
type table struct {
	rows   *csv.Reader
	feed   *rowFeed
	header []string
	// accounts says that the subjects are, and so are compared without case.
	accounts bool
	// These are indexes of columns, or -1.
	time, date, subject, address, method, route, cost int
}

// tableUnder returns a table if the line is a header, with any separator.
// Otherwise it may say what a near miss lacks.
func tableUnder(line string, below *lines, subject string) (_ *table, lacks error) {
	for _, separator := range ",;\t|" {
		header, err := csvReader(strings.NewReader(line), separator).Read()
		if err != nil || len(header) < 2 {
			continue
		}
		t := tableOf(header, subject)
		switch {
		case t.time >= 0 && t.subject >= 0:
			t.feed = &rowFeed{lines: below}
			t.rows = csvReader(t.feed, separator)
			return t, nil
		case t.time >= 0:
			lacks = fmt.Errorf("no column is named %q; name one of %.40q with --subject", cmp.Or(subject, "subject"), header[:min(len(header), 20)])
		case t.subject >= 0:
			lacks = errors.New(`no column is named "time" or "timestamp"`)
		}
	}
	return nil, lacks
}

func csvReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
	reader.FieldsPerRecord, reader.ReuseRecord = -1, true
	return reader
}

func tableOf(header []string, subject string) *table {
	names := make([]string, len(header))
	for i, cell := range header {
		cell, _, _ = strings.Cut(cell, "(") // as in "Time (UTC)"
		names[i] = fieldName(cell)
	}
	column := func(roles ...role) int {
		for _, r := range roles {
			for _, name := range spellings[r] {
				if i := slices.Index(names, name); i >= 0 {
					return i
				}
			}
		}
		return -1
	}
	t := &table{
		header: header, time: column(roleTime, roleDate), date: column(roleDate), address: column(roleAddress),
		method: column(roleMethod), route: column(roleRoute), cost: column(roleCost),
	}
	if subject == "" {
		t.subject = column(roleSubject, roleAddress, roleKey, roleAccount, roleUser)
	} else if t.subject = slices.IndexFunc(header, func(cell string) bool { return fieldName(cell) == fieldName(subject) }); t.subject < 0 {
		t.subject = column(roleOf(subject))
	}
	t.accounts = t.subject >= 0 && names[t.subject] == "account"
	return t
}

func (t *table) next() (fields, error) {
	t.feed.startRow()
	row, err := t.rows.Read()
	if err != nil {
		return fields{}, t.explain(err)
	}
	cell := func(column int) string {
		if column < 0 || column >= len(row) {
			return ""
		}
		return strings.TrimSpace(row[column])
	}
	switch {
	case !slices.ContainsFunc(row, hasText), strings.HasSuffix(cell(t.time), t.header[t.time]): // joined files repeat the header
		return fields{}, errBlank
	case len(row) > len(t.header) && slices.ContainsFunc(row[len(t.header):], hasText):
		return fields{}, fmt.Errorf("has %d cells under a header of %d; quote a cell that holds the separator", len(row), len(t.header))
	}
	found := fields{
		time: cell(t.time), subject: cell(t.subject), subjectField: t.header[t.subject], address: cell(t.address),
		method: cell(t.method), target: cell(t.route), cost: cell(t.cost),
	}
	if strings.Contains(found.subject, "E+") && roundedNumber.MatchString(found.subject) {
		return fields{}, fmt.Errorf("the subject %.60q %w", found.subject, errLostDigits)
	}
	if t.accounts {
		found.subject = model.Fold(found.subject)
	}
	if colon := strings.IndexByte(found.time, ':'); colon > 0 && colon <= len("15") { // a time of day alone
		found.time = strings.TrimSpace(cell(t.date) + " " + found.time)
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
	lines     *lines
	line      []byte
	unread    []byte
	firstLine int64 // of the row
	rowBytes  int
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
		f.line = append(append(f.line[:0], line...), '\n')
		f.unread = f.line
	}
	count := copy(into, f.unread)
	f.unread = f.unread[count:]
	return count, nil
}
