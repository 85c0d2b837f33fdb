package ui

import (
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"
	"regexp"
	"strings"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/model"
)

// Form holds a form's raw input and its validation problems. Fields have the same names as in the
// model, so that each problem is shown beside its field.
type Form struct {
	url.Values
	Problems model.Problems
}

// Checked reports whether a checkbox is ticked.
func (f *Form) Checked(name string) bool {
	return f.Get(name) != ""
}

// Amount parses a required integer. If that fails, it records a problem.
func (f *Form) Amount(name string) int64 {
	amount, err := model.ParseAmount(f.Get(name))
	f.Problems.Add(name, err)
	return amount
}

// Measured is like [Form.Amount], but reads money if the measure is that.
func (f *Form) Measured(name string, measure model.Measure) int64 {
	if !measure.IsMoney() {
		return f.Amount(name)
	}
	amount, err := measure.Currency.Parse(measure.Currency.FromForm(f.Get(name)))
	f.Problems.Add(name, err)
	return amount
}

// OptionalAmount is like [Form.Amount], but returns nil if the field is empty or invalid.
func (f *Form) OptionalAmount(name string) *int64 {
	if strings.TrimSpace(f.Get(name)) == "" {
		return nil
	}
	if amount := f.Amount(name); f.Problems.MessageFor(name) == "" {
		return &amount
	}
	return nil
}

// List returns the items of a field that has one on each line, or several with commas between.
func (f *Form) List(name string) (items []string) {
	for item := range strings.FieldsFuncSeq(f.Get(name), func(r rune) bool { return r == '\n' || r == ',' }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// OnListFields moves each problem with an item, such as "origins[2]", to the field that lists it, and
// makes the message name the item. lists has each field's items.
func OnListFields(err error, lists map[string][]string) error {
	problems, isInvalid := errors.AsType[model.Problems](err)
	if !isInvalid {
		return err
	}
	var moved model.Problems
	for _, problem := range problems {
		name, _, _ := strings.Cut(problem.Field, "[")
		for i, item := range lists[name] {
			if problem.Field == model.ItemPath(name, i) {
				problem.Field, problem.Message = name, fmt.Sprintf("“%.60s” %s", item, problem.Message)
			}
		}
		moved.Add("", model.Problems{problem})
	}
	return moved
}

// CheckboxValue is the inverse of [Form.Checked].
func CheckboxValue(checked bool) string {
	if checked {
		return "on"
	}
	return ""
}

// FieldKind selects a field's control. Any value not listed here is used as the type of an <input>.
type FieldKind string

// The field kinds. The zero value is a single-line text input.
const (
	Select    FieldKind = "select"
	Textarea  FieldKind = "lines"
	LongList  FieldKind = "list" // a textarea that may hold thousands of lines
	Checkbox  FieldKind = "checkbox"
	Hidden    FieldKind = "hidden"
	Password  FieldKind = "password"
	DateInput FieldKind = "date"
	File      FieldKind = "file"
)

// Field describes one field of a form.
type Field struct {
	Name, Label, Help string
	Kind              FieldKind
	Options           []Option
	Placeholder       string
	Autocomplete      string
	Optional          bool
	// SuggestTimeZones autocompletes the field with the time zones that the browser knows.
	SuggestTimeZones bool
	Autofocus        bool
}

// Option is one choice of a field.
type Option struct {
	Value, Label, Help string
}

var invalidIDChars = regexp.MustCompile(`[^a-z0-9_]+`)

// fieldID returns the HTML id of a field's control.
func fieldID(name string) string {
	return "field-" + strings.Trim(invalidIDChars.ReplaceAllString(name, "-"), "-")
}

// FormSpec describes how a page that consists of one form looks.
type FormSpec struct {
	Title       string
	Breadcrumbs []Link
	Intro       string
	Fields      []Field
	// SubmitLabel is the button's text. If it is empty, the page has no button.
	SubmitLabel string
	// CancelURL is where Cancel leads. By default that is the last of the breadcrumbs.
	CancelURL string
	// Danger styles the button as a destructive action.
	Danger bool
	// Footnote is shown below the form.
	Footnote string
	// Above and Below, if set, are shown around the form, such as links to other ways of doing the same.
	Above, Below templ.Component
}

func labelLookup(fields []Field) func(string) string {
	return func(name string) string {
		for _, field := range fields {
			if field.Name == name {
				return field.Label
			}
		}
		return ""
	}
}

func postButtonID(action string, values []string) string {
	return fmt.Sprintf("post-%08x", crc32.ChecksumIEEE(fmt.Append(nil, action, values)))
}
