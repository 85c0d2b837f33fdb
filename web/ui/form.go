package ui

import (
	"fmt"
	"hash/crc32"
	"net/url"
	"regexp"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// Form is what a form holds, as it was typed, and what is wrong with it. Its
// fields are named as the model names them, so that problems find their place.
type Form struct {
	url.Values
	Problems model.Problems
}

// Checked reports whether a checkbox is ticked.
func (f *Form) Checked(name string) bool {
	return f.Get(name) != ""
}

// Amount reads a required whole number, or notes the problem.
func (f *Form) Amount(name string) int64 {
	amount, err := model.ParseAmount(f.Get(name))
	f.Problems.Add(name, err)
	return amount
}

// OptionalAmount is [Form.Amount], and nil for a field that is empty or wrong.
func (f *Form) OptionalAmount(name string) *int64 {
	if strings.TrimSpace(f.Get(name)) == "" {
		return nil
	}
	if amount := f.Amount(name); f.Problems.For(name) == "" {
		return &amount
	}
	return nil
}

// Truncate keeps a huge form from coming back as a page several times its size. It
// leaves a form of ordinary size whole, and otherwise cuts each value to the longest
// that a line or message may be.
func (f *Form) Truncate() {
	const ordinaryBytes, longestValue = 16 << 10, 2000
	size := 0
	for name := range f.Values {
		size += len(f.Get(name))
	}
	if size <= ordinaryBytes {
		return
	}
	for name := range f.Values {
		f.Set(name, fmt.Sprintf("%.*s", longestValue, f.Get(name)))
	}
}

// CheckedText is the inverse of [Form.Checked].
func CheckedText(checked bool) string {
	if checked {
		return "on"
	}
	return ""
}

// Kind is a sort of field. Those not named here are types of <input>.
type Kind string

// The kinds. The zero Kind is a line of text.
const (
	Select   Kind = "select"
	Lines    Kind = "lines"
	Checkbox Kind = "checkbox"
	Hidden   Kind = "hidden"
	Password Kind = "password"
	Day      Kind = "date"
	File     Kind = "file"
)

// Field describes one field of a form.
type Field struct {
	Name, Label, Help string
	Kind              Kind
	Options           []Option
	Placeholder       string
	Autocomplete      string
	Optional          bool
	// Zones offers the browser's time zones as the reader types.
	Zones bool
	Focus bool
}

// Option is one choice of a field.
type Option struct {
	Value, Label, Help string
}

var notInID = regexp.MustCompile(`[^a-z0-9_]+`)

// FieldID returns the id of a field's control.
func FieldID(name string) string {
	return "field-" + strings.Trim(notInID.ReplaceAllString(name, "-"), "-")
}

// Task describes a page that is one form.
type Task struct {
	Title  string
	Trail  []Link
	Intro  string
	Fields []Field
	// Submit labels the button. Without it, the page only explains.
	Submit string
	// Danger marks what cannot be undone.
	Danger bool
	// Footnote follows the form.
	Footnote string
}

func labelIn(fields []Field) func(string) string {
	return func(name string) string {
		for _, field := range fields {
			if field.Name == name {
				return field.Label
			}
		}
		return ""
	}
}

func postID(action string, values []string) string {
	return fmt.Sprintf("post-%08x", crc32.ChecksumIEEE(fmt.Append(nil, action, values)))
}
