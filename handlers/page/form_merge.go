package page

import (
	"fmt"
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

// Precondition returns the revision that a form with [RevisionField] was based on.
func Precondition(form *ui.Form) control.Precondition {
	return control.Precondition(form.Get(RevisionField.Name))
}

func (p FormPage) mergesEdits() bool {
	return p.Initial.Has(RevisionField.Name) && p.StaleMessage == ""
}

// rebase marks a form as based on the latest values.
func (p FormPage) rebase(form *ui.Form) {
	form.Set(baseField.Name, p.Initial.Encode())
	form.Set(RevisionField.Name, p.Initial.Get(RevisionField.Name))
}

// merge does a three-way merge: fields that the user did not edit get their latest values. The error
// lists the fields that both the user and someone else changed, to different values.
func (p FormPage) merge(form *ui.Form) error {
	base, _ := url.ParseQuery(form.Get(baseField.Name)) // values that cannot be parsed count as blank
	var conflicts model.Problems
	for _, field := range p.Fields {
		original, latest, sent := base.Get(field.Name), p.Initial.Get(field.Name), form.Get(field.Name)
		switch {
		case field.Kind == ui.Hidden:
		case sent == original, sent == lineBreaks.Replace(original):
			form.Set(field.Name, latest)
		case latest == original, latest == sent:
		default:
			conflicts.Add(field.Name, fmt.Errorf("someone changed this to “%s” while you were editing; save again to replace that", latest))
		}
	}
	p.rebase(form)
	return conflicts.Err()
}
