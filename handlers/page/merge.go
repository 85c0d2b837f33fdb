package page

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/web/ui"
)

// Revision is the hidden field that keeps a form from overwriting a change that
// its sender has not seen. Its initial value is the thing's [model.ETag].
var Revision = ui.Field{Name: "revision", Kind: ui.Hidden}

// baseField holds the values with which a form was opened.
var baseField = ui.Field{Name: "base", Kind: ui.Hidden}

// lineBreaks removes them, as a browser does from the value of a one-line field.
var lineBreaks = strings.NewReplacer("\r", "", "\n", "")

// Expected returns what the sender of a form with [Revision] has seen.
func Expected(form *ui.Form) control.Precondition {
	return control.Precondition(form.Get(Revision.Name))
}

func (t Task) merges() bool {
	return t.Initial.Has(Revision.Name) && t.Outdated == ""
}

// rebase marks a form as based on the latest values.
func (t Task) rebase(form *ui.Form) {
	form.Set(baseField.Name, t.Initial.Encode())
	form.Set(Revision.Name, t.Initial.Get(Revision.Name))
}

// merge gives the fields that the sender left alone their latest values. Its error
// names those that someone else has changed too, to another value.
func (t Task) merge(form *ui.Form) error {
	base, _ := url.ParseQuery(form.Get(baseField.Name)) // what is unreadable counts as blank
	var conflicts model.Problems
	for _, field := range t.Fields {
		opened, latest, sent := base.Get(field.Name), t.Initial.Get(field.Name), form.Get(field.Name)
		switch {
		case field.Kind == ui.Hidden:
		case sent == opened, sent == lineBreaks.Replace(opened):
			form.Set(field.Name, latest)
		case latest == opened, latest == sent:
		default:
			conflicts.Add(field.Name, fmt.Errorf("someone changed this to “%s” while you were editing; save again to replace that", latest))
		}
	}
	t.rebase(form)
	return conflicts.Err()
}
