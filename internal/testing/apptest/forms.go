package apptest

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"
)

// Form is a page's form, with the values that a browser would send.
type Form struct {
	Action string
	Values url.Values
}

// Find returns the elements of a page that match a CSS selector.
func (r Response) Find(selector string) *goquery.Selection {
	r.tb.Helper()
	page, err := goquery.NewDocumentFromReader(strings.NewReader(r.Body))
	require.NoError(r.tb, err)
	return page.Find(selector)
}

// Form returns the form of the first button that matches a CSS selector, as that
// button sends it. The fields are filled in as by [Form.With].
func (r Response) Form(button string, fields ...string) Form {
	r.tb.Helper()
	buttons := r.Find(button)
	require.Positive(r.tb, buttons.Length(), "no %s in: %s", button, r.Text())
	return FormOf(buttons.First()).With(fields...)
}

// FormOf returns a button's form, as that button sends it.
func FormOf(button *goquery.Selection) Form {
	element := button.Closest("form")
	form := Form{Action: element.AttrOr("action", ""), Values: url.Values{}}
	const submitted = "input:not([type=checkbox], [type=radio], [type=file]), input[checked], textarea, select"
	for _, field := range element.Find(submitted).AddSelection(button).Filter("[name]").EachIter() {
		form.Values.Set(field.AttrOr("name", ""), valueOf(field))
	}
	return form
}

func valueOf(field *goquery.Selection) string {
	switch {
	case field.Is("textarea"):
		return field.Text()
	case field.Is("select"):
		return field.Find("[selected]").AttrOr("value", field.Find("option").AttrOr("value", ""))
	case field.Is("[type=checkbox]"):
		return field.AttrOr("value", "on")
	}
	return field.AttrOr("value", "")
}

// With returns a copy of the form with the fields filled in. The fields alternate names and values.
func (f Form) With(fields ...string) Form {
	f.Values = maps.Clone(f.Values)
	for field := range slices.Chunk(fields, 2) {
		f.Values.Set(field[0], field[1])
	}
	return f
}
