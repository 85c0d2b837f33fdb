package accesslog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// maxNamesListed bounds the names in a message.
const maxNamesListed = 20

// columns says which value of a row is which, for formats that name their
// fields: CSV, W3C and JSON.
type columns struct {
	header       []string
	options      Options
	subjectField subjectField
	// accounts says that the subjects are accounts, and so are compared without case.
	accounts bool
	// These are indexes into the header, or -1.
	time, date, subject, address, method, route, cost int
}

// columnsOf finds the fields that the options name, and the others by their
// usual names. Unless it is named, the subject is the first of defaultSubjects
// that the header has.
func columnsOf(header []string, options Options, defaultSubjects ...role) *columns {
	plain := make([]string, len(header))
	for i, name := range header {
		plain[i] = fieldName(withoutParentheses(name))
	}
	named := func(name string) int {
		if i := slices.Index(header, name); i >= 0 {
			return i
		}
		name = fieldName(name)
		if i := slices.IndexFunc(header, func(other string) bool { return fieldName(other) == name }); i >= 0 {
			return i
		}
		return firstOf(plain, name, "http"+name) // nginx calls a header $http_name
	}
	find := func(r role) int {
		if name := options.Fields.of(r); name != "" {
			return named(name)
		}
		return firstOf(plain, spellings[r]...)
	}
	c := &columns{
		header: header, options: options, subject: -1,
		time: find(roleTime), date: find(roleDate), address: find(roleAddress),
		method: find(roleMethod), route: find(roleRoute), cost: find(roleCost),
	}
	if c.time < 0 && options.Fields.Time == "" {
		c.time = c.date
	}

	if options.Subject != "" {
		c.subjectField = subjectFieldNamed(options.Subject)
		c.subject = named(options.Subject)
		if c.subject < 0 {
			c.subject = find(c.subjectField.role)
		}
	} else if i := slices.IndexFunc(defaultSubjects, func(r role) bool { return find(r) >= 0 }); i >= 0 {
		c.subject = find(defaultSubjects[i])
		c.subjectField = defaultSubjectField(defaultSubjects[i])
	}
	if c.subject >= 0 {
		c.subjectField.name, c.accounts = header[c.subject], plain[c.subject] == "account"
	}
	return c
}

// withoutParentheses turns "Time (UTC)" into "Time ", and W3C's name for a request
// header, such as "cs(User-Agent)", into the header's own.
func withoutParentheses(name string) string {
	before, inside, _ := strings.Cut(name, "(")
	if before == "cs" {
		return strings.TrimSuffix(inside, ")")
	}
	return before
}

// firstOf returns the index of the first wanted name that the list has, or -1.
func firstOf(names []string, wanted ...string) int {
	for _, name := range wanted {
		if i := slices.Index(names, name); i >= 0 {
			return i
		}
	}
	return -1
}

// known counts the fields that were found.
func (c *columns) known() (count int) {
	for _, index := range []int{c.time, c.date, c.subject, c.address, c.method, c.route, c.cost} {
		if index >= 0 {
			count++
		}
	}
	return count
}

// missing names a field that is needed or was asked for, and that the header
// lacks. The noun is the format's word for a field.
func (c *columns) missing(noun string) error {
	var name, flag string
	switch names := c.options.Fields; {
	case c.time < 0:
		name, flag = cmp.Or(names.Time, "time"), "--time-field"
	case c.address < 0 && names.Address != "":
		name, flag = names.Address, "--address-field"
	case c.subject < 0:
		name, flag = cmp.Or(c.options.Subject, "subject"), "--subject"
	case c.method < 0 && names.Method != "":
		name, flag = names.Method, "--method-field"
	case c.route < 0 && names.Route != "":
		name, flag = names.Route, "--route-field"
	default:
		return nil
	}
	return fmt.Errorf("no %s is named %q; name one of %.40q with %s", noun, name, c.header[:min(len(c.header), maxNamesListed)], flag)
}

// read picks the fields out of a row.
func (c *columns) read(row []string) fields {
	found := fields{
		time: cell(row, c.time), subject: cell(row, c.subject), subjectField: c.subjectField, address: cell(row, c.address),
		method: cell(row, c.method), target: cell(row, c.route), cost: cell(row, c.cost),
	}
	if c.accounts {
		found.subject = model.Fold(found.subject)
	}
	if isTimeOfDay(found.time) {
		found.time = strings.TrimSpace(cell(row, c.date) + " " + found.time)
	}
	return found
}

// cell returns a value of a row, or "" if the row has none at that index.
func cell(row []string, index int) string {
	if index < 0 || index >= len(row) {
		return ""
	}
	return strings.TrimSpace(row[index])
}

func isTimeOfDay(text string) bool {
	colon := strings.IndexByte(text, ':')
	return colon > 0 && colon <= len("15")
}
