package page

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/web/ui"
)

// RevisionField is the hidden field that keeps a form from overwriting a change that the user has not
// seen. Its initial value is the [model.ETag] of the edited resource.
var RevisionField = ui.Field{Name: "revision", Kind: ui.Hidden}

// baseField holds the values with which a form was opened.
var baseField = ui.Field{Name: "base", Kind: ui.Hidden}

// lineBreaks strips line breaks, as a browser does from the value of a single-line input.
var lineBreaks = strings.NewReplacer("\r", "", "\n", "")

var errListChanged = errors.New("someone changed this list while you were editing; look at it in another tab, or save again to replace it")

// Precondition returns the revision that a form with [RevisionField] was based on.
func Precondition(form *ui.Form) control.Precondition {
	return control.Precondition(form.Get(RevisionField.Name))
}

func (p FormPage) mergesEdits() bool {
	return p.Initial.Has(RevisionField.Name) && p.StaleMessage == ""
}

// rebase marks a form as based on the latest values.
func (p FormPage) rebase(form *ui.Form) {
	base := maps.Clone(p.Initial)
	for _, field := range p.Fields {
		if base.Has(field.Name) {
			base.Set(field.Name, mergeKey(field, base.Get(field.Name)))
		}
	}
	form.Set(baseField.Name, base.Encode())
	form.Set(RevisionField.Name, p.Initial.Get(RevisionField.Name))
}

// mergeKey returns the form of a field's value that a merge compares. For a long list that is a hash, so
// that the form does not carry the list twice. Line breaks are normalized, because a browser sends CRLF.
func mergeKey(field ui.Field, value string) string {
	if field.Kind != ui.LongList || value == "" {
		return value
	}
	return model.HashOf(strings.ReplaceAll(value, "\r\n", "\n")).String()
}

// merge does a three-way merge: fields that the user did not edit get their latest values. The error
// lists the fields that both the user and someone else changed, to different values.
func (p FormPage) merge(form *ui.Form) error {
	base, _ := url.ParseQuery(form.Get(baseField.Name)) // values that cannot be parsed count as blank
	var conflicts model.Problems
	for _, field := range p.Fields {
		latestValue := p.Initial.Get(field.Name)
		original := base.Get(field.Name)
		latest := mergeKey(field, latestValue)
		sent := mergeKey(field, form.Get(field.Name))
		switch {
		case field.Kind == ui.Hidden:
		case sent == original, sent == lineBreaks.Replace(original): // The user did not edit the field.
			form.Set(field.Name, latestValue)
		case latest == original, latest == sent: // Nobody else edited it, or they made the same edit.
		case field.Kind == ui.LongList:
			conflicts.Add(field.Name, errListChanged)
		default:
			conflicts.Add(field.Name, fmt.Errorf("someone changed this to “%s” while you were editing; save again to replace that", latestValue))
		}
	}
	p.rebase(form)
	return conflicts.Err()
}
