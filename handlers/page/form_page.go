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

// FormPage describes a page that consists of one form, and what submitting it does.
type FormPage struct {
	ui.FormSpec
	Initial url.Values
	// TargetID is the ID of the resource that the form changes, since the URL has only its name. The
	// form is rejected if that name has passed to another resource.
	TargetID string
	// UniqueField is the field beside which an "already exists" error is shown.
	UniqueField string
	// StaleMessage, if set, is the error shown when the form's [RevisionField] is out of date. If it
	// is empty, the form is merged with the newer values instead.
	StaleMessage string
	OnSubmit     func(*ui.Form) (Result, error)
}

var (
	targetField       = ui.Field{Name: "target", Kind: ui.Hidden}
	errTargetReplaced = model.NewError(model.ErrConflict,
		"what this form was opened for has been renamed or deleted, and something else has its name now, so nothing was changed")
)

// Form registers GET and POST for a [FormPage]. If the submission fails, the form is shown again with
// the user's input and the errors.
func (r Routes) Form(path string, load func(*Request) (FormPage, error)) {
	r.Page(path, func(req *Request) (templ.Component, error) {
		formPage, err := load(req)
		form := &ui.Form{Values: url.Values{}}
		maps.Copy(form.Values, formPage.Initial)
		if formPage.mergesEdits() {
			formPage.rebase(form)
		}
		return formPage.view(req, form), err
	})
	r.Action(path, func(req *Request) (Result, error) {
		formPage, err := load(req)
		if err != nil {
			return Result{}, err
		}
		if req.Form.Has(targetField.Name) && req.Form.Get(targetField.Name) != ui.OpaqueID(formPage.TargetID) {
			return Result{}, errTargetReplaced
		}
		result, err := formPage.submit(req.Form)
		if err == nil {
			return result, nil
		}
		req.Form.Truncate(formPage.Fields...)
		return Result{}, Redisplay(req.AddFormError(req.Form, err, formPage.UniqueField), formPage.view(req, req.Form))
	})
}

func (p FormPage) view(req *Request, form *ui.Form) templ.Component {
	if form.Has(baseField.Name) {
		p.Fields = append(p.Fields, baseField)
	}
	if p.TargetID != "" {
		form.Set(targetField.Name, ui.OpaqueID(p.TargetID))
		p.Fields = append(p.Fields, targetField)
	}
	return ui.FormPage(req.Layout, p.FormSpec, form)
}

func (p FormPage) submit(form *ui.Form) (Result, error) {
	if p.mergesEdits() && form.Has(baseField.Name) {
		if err := p.merge(form); err != nil {
			return Result{}, err
		}
	}
	if err := p.checkNotCleared(form); err != nil {
		return Result{}, err
	}
	result, err := p.OnSubmit(form)
	if errors.Is(err, model.ErrStale) {
		form.Set(RevisionField.Name, p.Initial.Get(RevisionField.Name))
		err = model.NewError(model.ErrStale, cmp.Or(p.StaleMessage, "someone changed this while you were editing; look at it in another tab before you save again"))
	}
	return result, err
}

// checkNotCleared rejects an emptied required field, which would otherwise be read as "unchanged".
func (p FormPage) checkNotCleared(form *ui.Form) error {
	var problems model.Problems
	for _, field := range p.Fields {
		isRequiredText := field.Kind == "" && !field.Optional
		if isRequiredText && p.Initial.Get(field.Name) != "" && form.Has(field.Name) && strings.TrimSpace(form.Get(field.Name)) == "" {
			problems.Add(field.Name, errors.New("is required"))
		}
	}
	return problems.Err()
}

// AddFormError records an error on a form and returns its HTTP status. A conflict goes on
// uniqueField, unless it names its own.
func (req *Request) AddFormError(form *ui.Form, err error, uniqueField string) (status int) {
	status, message := req.site.explain(req, err)
	switch status {
	case http.StatusUnprocessableEntity:
		form.Problems.Add("", err)
	case http.StatusConflict:
		if conflict, ok := errors.AsType[*model.Error](err); ok {
			uniqueField = cmp.Or(conflict.Field, uniqueField)
		}
		form.Problems.Add(uniqueField, errors.New(message))
	default:
		form.Problems.Add("", errors.New(message))
	}
	return status
}
