package accesslog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// maxNamesListed limits how many field names an error message lists.
const maxNamesListed = 20

// columns maps roles to positions in a row, for the formats that name their fields: CSV, W3C, JSON.
type columns struct {
	header       []string
	options      Options
	subjectField subjectField
	// subjectIsAccount is true if the subjects are account names, which are case-insensitive.
	subjectIsAccount bool
	// These are indexes into the header, or -1 if the header has no such field.
	time, date, subject, address, method, route, cost int
	labels                                            map[string]int
}

// findColumns finds the fields that the options name, and the other fields by their usual names. Unless
// the options name the subject, it is the first of defaultSubjects that the header has.
func findColumns(header []string, options Options, defaultSubjects ...role) *columns {
	normalized := make([]string, len(header))
	for i, name := range header {
		normalized[i] = normalizeName(withoutParentheses(name))
	}
	findByName := func(name string) int {
		if i := slices.Index(header, name); i >= 0 {
			return i
		}
		name = normalizeName(name)
		if i := slices.IndexFunc(header, func(other string) bool { return normalizeName(other) == name }); i >= 0 {
			return i
		}
		return indexOfAny(normalized, name, "http"+name) // nginx logs the header Name as $http_name
	}
	given := options.Fields
	givenNames := map[role]string{
		roleTime: given.Time, roleAddress: given.Address, roleMethod: given.Method, roleRoute: given.Route, roleCost: given.Cost,
	}
	findByRole := func(r role) int {
		if name := givenNames[r]; name != "" {
			return findByName(name)
		}
		return indexOfAny(normalized, usualNames[r]...)
	}
	c := &columns{
		header: header, options: options, subject: -1,
		time: findByRole(roleTime), date: findByRole(roleDate), address: findByRole(roleAddress),
		method: findByRole(roleMethod), route: findByRole(roleRoute), cost: findByRole(roleCost),
	}
	c.labels = make(map[string]int, len(options.LabelFields))
	for label, field := range options.LabelFields {
		c.labels[label] = findByName(field)
	}
	if c.time < 0 && given.Time == "" {
		c.time = c.date
	}

	if options.Subject != "" {
		c.subjectField = subjectFieldNamed(options.Subject)
		c.subject = findByName(options.Subject)
		if c.subject < 0 {
			c.subject = findByRole(c.subjectField.role)
		}
	} else if i := slices.IndexFunc(defaultSubjects, func(r role) bool { return findByRole(r) >= 0 }); i >= 0 {
		c.subject = findByRole(defaultSubjects[i])
		c.subjectField = defaultSubjectField(defaultSubjects[i])
	}
	if c.subject >= 0 {
		c.subjectField.name = header[c.subject]
		c.subjectIsAccount = normalized[c.subject] == "account"
	}
	return c
}

// withoutParentheses turns "Time (UTC)" into "Time ", and W3C's "cs(User-Agent)" into "User-Agent".
func withoutParentheses(name string) string {
	before, inside, _ := strings.Cut(name, "(")
	if before == "cs" {
		return strings.TrimSuffix(inside, ")")
	}
	return before
}

// indexOfAny returns the index in names of the first wanted name that is present, or -1.
func indexOfAny(names []string, wanted ...string) int {
	for _, name := range wanted {
		if i := slices.Index(names, name); i >= 0 {
			return i
		}
	}
	return -1
}

func (c *columns) countFound() (count int) {
	for _, index := range []int{c.time, c.date, c.subject, c.address, c.method, c.route, c.cost} {
		if index >= 0 {
			count++
		}
	}
	return count
}

// checkRequired returns an error if the header lacks a field that is required or that the options name.
// The noun is the format's word for a field, such as "column".
func (c *columns) checkRequired(noun string) error {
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
	return fmt.Errorf("no %s is named %q; choose one of %.40q with %s", noun, name, c.header[:min(len(c.header), maxNamesListed)], flag)
}

func (c *columns) extract(row []string) fields {
	found := fields{
		time: cell(row, c.time), subject: cell(row, c.subject), subjectField: c.subjectField, address: cell(row, c.address),
		method: cell(row, c.method), target: cell(row, c.route), cost: cell(row, c.cost),
	}
	for label, index := range c.labels {
		found.setLabel(label, cell(row, index))
	}
	if c.subjectIsAccount {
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
