// Package keyforms has the console's and portal's forms that create, edit, restrict, pause, rotate and revoke a key.
package keyforms

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

// Forms adapts the key forms to one site.
type Forms struct {
	page.Services
	// SubjectName returns the account that a request is about, and the key if the path names one.
	SubjectName func(*page.Request) model.KeyName
	// Breadcrumbs returns the links that lead to the list of an account's keys.
	Breadcrumbs func(account string) []ui.Link
	KeyURL      func(model.KeyName) string
}

// Register adds the form that creates a key at newKeyPath, and the other forms below keyPath.
func (f Forms) Register(routes page.Routes, newKeyPath, keyPath string) {
	withSubject := func(build func(*page.Request, report.Subject) (page.FormPage, error)) func(*page.Request) (page.FormPage, error) {
		return func(req *page.Request) (page.FormPage, error) {
			subject, err := f.Report.Subject(req, req.Actor, f.SubjectName(req))
			if err != nil {
				return page.FormPage{}, err
			}
			formPage, err := build(req, subject)
			formPage.Breadcrumbs = f.Breadcrumbs(subject.Account().Name)
			formPage.TargetID = fmt.Sprint(subject.Account().ID)
			if subject.Key() != nil {
				formPage.TargetID = fmt.Sprint(subject.Key().ID)
				formPage.Breadcrumbs = append(formPage.Breadcrumbs, ui.Link{Label: subject.Key().Name, URL: f.KeyURL(subject.Name())})
			}
			return formPage, err
		}
	}
	routes.Form(newKeyPath, withSubject(f.create))
	routes.Form(keyPath+"/edit", withSubject(f.edit))
	routes.Form(keyPath+"/restrict", withSubject(f.restrict))
	routes.Form(keyPath+"/pause", withSubject(f.pause))
	routes.Action(keyPath+"/resume", f.resume)
	routes.Form(keyPath+"/rotate", withSubject(f.rotate))
	routes.Form(keyPath+"/revoke", withSubject(f.revoke))
}

func (f Forms) create(req *page.Request, account report.Subject) (page.FormPage, error) {
	currency, err := f.Report.Currency(req)
	if err != nil {
		return page.FormPage{}, err
	}
	spec := ui.FormSpec{Title: "New key", Fields: keyFields(req, account, currency), SubmitLabel: "Create the key"}
	if !req.IsAdmin() {
		count, err := f.Report.KeyCount(req, account)
		if err != nil {
			return page.FormPage{}, err
		}
		if count.HasLabelledKey {
			spec = ui.FormSpec{Title: spec.Title, Intro: ui.Capitalize(describe.KeyLimit(count))}
		}
	}
	return page.FormPage{
		FormSpec: spec, UniqueField: "name",
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			if req.IsAdmin() {
				form.Problems.Add("expires_at", f.checkExpiry(model.DateTime(form.Get("expires_at")), account))
			}
			change, err := parseKeyChange(req, form, &model.Key{}, currency)
			if err != nil {
				return page.Result{}, err
			}
			key, secret, err := f.Control.CreateKey(req, req.Actor, account.Account().Name, change, "")
			return f.secretResult(req, "The key "+key.Name+" is ready", model.KeyName{Account: account.Account().Name, Key: key.Name}, secret), err
		},
	}, nil
}

// checkExpiry rejects an expiry in the past, so that the form never shows a secret that does not work.
// The API and config files accept such a key, because they may be copying an existing one.
func (f Forms) checkExpiry(expiresAt model.DateTime, account report.Subject) error {
	expiry, err := expiresAt.In(account.Account().Calendar().Location)
	if err == nil && !expiry.IsZero() && !expiry.After(f.Report.Now()) {
		return errors.New("must be in the future")
	}
	return err
}

func (f Forms) edit(req *page.Request, subject report.Subject) (page.FormPage, error) {
	key := subject.Key()
	if req.IsAdmin() && !key.RevokedAt.IsZero() {
		return f.editRevoked(req, subject), nil
	}
	currency, err := f.Report.Currency(req)
	return page.FormPage{
		FormSpec: ui.FormSpec{Title: "Edit the key", Fields: append(keyFields(req, subject, currency), page.RevisionField), SubmitLabel: "Save"},
		Initial:  keyValues(subject, currency), UniqueField: "name",
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			change, err := parseKeyChange(req, form, key, currency)
			if err != nil {
				return page.Result{}, err
			}
			return f.save(req, subject, change)
		},
	}, err
}

// editRevoked offers only the labels, which keep the customer from creating keys even on a revoked one.
func (f Forms) editRevoked(req *page.Request, subject report.Subject) page.FormPage {
	key := subject.Key()
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Edit the labels", Intro: "The key is revoked, so only its labels can change.",
			Fields: []ui.Field{labelsField, page.RevisionField}, SubmitLabel: "Save",
		},
		Initial: url.Values{labelsField.Name: {key.Labels.String()}, page.RevisionField.Name: {model.ETag(key.Revision)}},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			if form.Has("name") { // The form was opened before the key was revoked.
				return page.Result{}, errRevoked
			}
			labels := parseLabels(form, key)
			if err := form.Problems.Err(); err != nil {
				return page.Result{}, err
			}
			return f.save(req, subject, model.KeyChange{Labels: model.Present(labels)})
		},
	}
}

func (f Forms) save(req *page.Request, subject report.Subject, change model.KeyChange) (page.Result, error) {
	saved, err := f.Control.UpdateKey(req, req.Actor, subject.Name(), change, page.Precondition(req.Form))
	return page.Result{Next: f.KeyURL(model.KeyName{Account: subject.Account().Name, Key: saved.Name}), Message: "The key was saved."}, err
}

var errRevoked = model.NewError(model.ErrConflict, "the key is revoked; create another")

var overlapField = ui.Field{Name: "overlap_seconds", Label: "The old secret stops working", Kind: ui.Select, Options: []ui.Option{
	{Value: "0", Label: "At once"}, {Value: "3600", Label: "In an hour"}, {Value: "86400", Label: "In a day"}, {Value: "604800", Label: "In a week"},
}, Help: "Leave time to deploy the new secret, unless an old one has leaked. “At once” also ends the secrets of earlier rotations; otherwise they expire as planned."}

func (f Forms) rotate(req *page.Request, subject report.Subject) (page.FormPage, error) {
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Rotate the key", Intro: "The key gets a new secret. Its limits, its spending and its history stay.",
			Fields: []ui.Field{overlapField, page.RevisionField}, SubmitLabel: "Rotate",
		},
		StaleMessage: "the key has changed since you opened this page, and someone may have rotated it; look at it before you rotate again",
		Initial:      url.Values{overlapField.Name: {"86400"}, page.RevisionField.Name: {model.ETag(subject.Key().Revision)}},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			switch subject.Key().Status(f.Report.Now()) {
			case model.KeyExpired:
				return page.Result{}, errExpired(req)
			case model.KeyRevoked:
				return page.Result{}, errRevoked
			case model.KeyActive:
			}
			seconds := form.Amount(overlapField.Name)
			if err := form.Problems.Err(); err != nil {
				return page.Result{}, err
			}
			key, secret, err := f.Control.RotateKey(req, req.Actor, subject.Name(), seconds, page.Precondition(form))
			return f.secretResult(req, "The key "+key.Name+" has a new secret", subject.Name(), secret), err
		},
	}, nil
}

func errExpired(req *page.Request) error {
	remedy := "create another key"
	if req.IsAdmin() {
		remedy = "edit its expiry first"
	}
	return model.NewError(model.ErrConflict, "the key has expired, so a new secret would not work; "+remedy)
}

func (f Forms) revoke(req *page.Request, subject report.Subject) (page.FormPage, error) {
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Revoke the key", SubmitLabel: "Revoke " + subject.Key().Name, Danger: true,
			Intro:    "Every request with this key will be rejected, permanently. Its history stays.",
			Footnote: "To replace a secret, rotate the key instead. A revoked key counts towards the plan's key limit until its rate limits and quotas have reset.",
		},
		OnSubmit: func(*ui.Form) (page.Result, error) {
			return page.Result{Next: f.KeyURL(subject.Name()), Message: "The key was revoked."}, f.Control.RevokeKey(req, req.Actor, subject.Name(), "")
		},
	}, nil
}

func (f Forms) secretResult(req *page.Request, title string, name model.KeyName, secret string) page.Result {
	return page.Result{SecretPage: &ui.SecretPage{
		Title: title, Secret: secret, Command: req.CurlCommand(secret), Next: ui.Link{Label: "Watch its usage", URL: f.KeyURL(name)},
	}}
}
