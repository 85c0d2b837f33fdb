package page

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// Enter registers the page of a one-use link.
func (r Routes) Enter(purpose model.LinkPurpose) {
	r.Page("/enter/:link", func(v *Visit) (templ.Component, error) { return ui.Enter(v.Frame), nil })
	r.Act("/enter/:link", func(v *Visit) (Done, error) { return v.SignedIn(r.site.Auth.RedeemLink(v, v.Param("link"), purpose)) })
}

// Task is a page that is one form.
type Task struct {
	ui.Task
	Initial url.Values
	// TargetID identifies what the task changes, which its address only names. The form is
	// refused once the name belongs to something else.
	TargetID string
	// Unique is the field that a conflict is shown beside.
	Unique string
	// Outdated, if set, is why the form is refused when its [Revision] is no longer the
	// latest. Otherwise it is merged with what has changed.
	Outdated string
	Run      func(*ui.Form) (Done, error)
}

var (
	targetField = ui.Field{Name: "target", Kind: ui.Hidden}
	errReplaced = model.NewError(model.ErrConflict,
		"what this form was opened for has been renamed or deleted, and something else has its name now, so nothing was changed")
)

// Task registers a form. When the change is refused, the form comes back as it
// was typed, with the reason.
func (r Routes) Task(path string, load func(*Visit) (Task, error)) {
	r.Page(path, func(v *Visit) (templ.Component, error) {
		task, err := load(v)
		form := &ui.Form{Values: url.Values{}}
		maps.Copy(form.Values, task.Initial)
		if task.merges() {
			task.rebase(form)
		}
		return task.page(v, form), err
	})
	r.Act(path, func(v *Visit) (Done, error) {
		task, err := load(v)
		if err != nil {
			return Done{}, err
		}
		if v.Form.Has(targetField.Name) && v.Form.Get(targetField.Name) != labelOf(task.TargetID) {
			return Done{}, errReplaced
		}
		done, err := task.run(v.Form)
		if err == nil {
			return done, nil
		}
		v.Form.Truncate()
		return Done{}, Redisplay(v.Note(v.Form, err, task.Unique), task.page(v, v.Form))
	})
}

func (t Task) page(v *Visit, form *ui.Form) templ.Component {
	if form.Has(baseField.Name) {
		t.Fields = append(t.Fields, baseField)
	}
	if t.TargetID != "" {
		form.Set(targetField.Name, labelOf(t.TargetID))
		t.Fields = append(t.Fields, targetField)
	}
	return ui.TaskPage(v.Frame, t.Task, form)
}

func (t Task) run(form *ui.Form) (Done, error) {
	if t.merges() && form.Has(baseField.Name) {
		if err := t.merge(form); err != nil {
			return Done{}, err
		}
	}
	if err := t.checkNotCleared(form); err != nil {
		return Done{}, err
	}
	done, err := t.Run(form)
	if errors.Is(err, model.ErrStale) {
		form.Set(Revision.Name, t.Initial.Get(Revision.Name))
		err = model.NewError(model.ErrStale, cmp.Or(t.Outdated, "someone changed this while you were editing; look at it in another tab before you save again"))
	}
	return done, err
}

// checkNotCleared keeps a blank from being taken for "leave it as it is".
func (t Task) checkNotCleared(form *ui.Form) error {
	var problems model.Problems
	for _, field := range t.Fields {
		isRequiredText := field.Kind == "" && !field.Optional
		if isRequiredText && t.Initial.Get(field.Name) != "" && form.Has(field.Name) && strings.TrimSpace(form.Get(field.Name)) == "" {
			problems.Add(field.Name, errors.New("is required"))
		}
	}
	return problems.Err()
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
