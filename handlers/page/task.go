package page

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/control"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// Enter registers the page of a one-use link.
func (r Routes) Enter(purpose model.Purpose) {
	r.Page("/enter/:link", func(v *Visit) (templ.Component, error) { return ui.Enter(v.Frame), nil })
	r.Act("/enter/:link", func(v *Visit) (Done, error) { return v.SignedIn(r.site.Auth.Enter(v, v.Param("link"), purpose)) })
}

// Task is a page that is one form.
type Task struct {
	ui.Task
	Initial url.Values
	// Unique is the field that a conflict is shown beside.
	Unique string
	Run    func(*ui.Form) (Done, error)
}

// Task registers a form. When the change is refused, the form comes back as it
// was typed, with the reason.
func (r Routes) Task(path string, load func(*Visit) (Task, error)) {
	r.Page(path, func(v *Visit) (templ.Component, error) {
		task, err := load(v)
		return ui.TaskPage(v.Frame, task.Task, &ui.Form{Values: task.Initial}), err
	})
	r.Act(path, func(v *Visit) (Done, error) {
		task, err := load(v)
		if err != nil {
			return Done{}, err
		}
		form := v.Form
		done, err := task.Run(form)
		if err == nil {
			return done, nil
		}
		if errors.Is(err, model.ErrStale) {
			form.Set(Revision.Name, task.Initial.Get(Revision.Name))
			err = model.Refusal(model.ErrStale, "someone changed this while you were editing; look at it in another tab, or save again to replace their change")
		}
		form.Truncate()
		return Done{}, Redisplay(v.Note(form, err, task.Unique), ui.TaskPage(v.Frame, task.Task, form))
	})
}

// Note adds an error to a form's problems, and returns its status.
func (v *Visit) Note(form *ui.Form, err error, unique string) (status int) {
	status, message := v.site.explain(v, err)
	switch status {
	case http.StatusUnprocessableEntity:
		form.Problems.Add("", err)
	case http.StatusConflict:
		form.Problems.Add(unique, errors.New(message))
	default:
		form.Problems.Add("", errors.New(message))
	}
	return status
}

// Revision is the hidden field that keeps a form from overwriting a change that
// its sender has not seen. Its initial value is the thing's [model.ETag].
var Revision = ui.Field{Name: "revision", Kind: ui.Hidden}

// Expected returns what the sender of a form with [Revision] has seen.
func Expected(form *ui.Form) control.Expect {
	return control.Expect(form.Get(Revision.Name))
}
