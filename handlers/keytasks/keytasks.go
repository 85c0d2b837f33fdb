// Package keytasks is the forms that create, edit, rotate and revoke a key. The
// console and the portal both have them.
package keytasks

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

// Tasks places the forms in a site.
type Tasks struct {
	page.Services
	// Name returns the account of a visit and, if its path has one, the key.
	Name func(*page.Visit) model.KeyName
	// Trail leads to where an account's keys are listed.
	Trail  func(account string) []ui.Link
	KeyURL func(model.KeyName) string
}

// Register adds the form that creates a key, and the others below a key's page.
func (t Tasks) Register(routes page.Routes, newKeyPath, keyPath string) {
	with := func(task func(*page.Visit, report.Subject) page.Task) func(*page.Visit) (page.Task, error) {
		return func(v *page.Visit) (page.Task, error) {
			subject, err := t.Report.Subject(v, v.Actor, t.Name(v))
			if err != nil {
				return page.Task{}, err
			}
			described := task(v, subject)
			described.Trail = t.Trail(subject.Account().Name)
			described.TargetID = fmt.Sprint(subject.Account().ID)
			if subject.Key() != nil {
				described.TargetID = fmt.Sprint(subject.Key().ID)
				described.Trail = append(described.Trail, ui.Link{Label: subject.Key().Name, URL: t.KeyURL(subject.Name())})
			}
			return described, nil
		}
	}
	routes.Task(newKeyPath, with(t.create))
	routes.Task(keyPath+"/edit", with(t.edit))
	routes.Task(keyPath+"/rotate", with(t.rotate))
	routes.Task(keyPath+"/revoke", with(t.revoke))
}

func fields(v *page.Visit, subject report.Subject) []ui.Field {
	list := []ui.Field{
		{Name: "name", Label: "Name", Placeholder: "production", Help: "Where it will be used. Letters, digits, dots and dashes.", Focus: true},
		{Name: "budget", Label: "Monthly budget", Optional: true, Help: "The most cost that this key alone may spend in a billing period, counted from when it is set."},
	}
	if v.Admin() {
		help := "A date or a date and time, in " + subject.Account().TimeZone + "."
		list = append(list, ui.Field{Name: "expires_at", Label: "Expires", Optional: true, Placeholder: "2030-01-31", Help: help})
	}
	return list
}

func changeOf(v *page.Visit, form *ui.Form) (model.KeyChange, error) {
	change := model.KeyChange{Name: form.Get("name"), Budget: model.Present(form.OptionalAmount("budget"))}
	if v.Admin() {
		change.ExpiresAt = model.Present(model.DateTime(form.Get("expires_at")))
	}
	return change, form.Problems.Err()
}

func (t Tasks) create(v *page.Visit, account report.Subject) page.Task {
	return page.Task{
		Task:   ui.Task{Title: "New key", Fields: fields(v, account), Submit: "Create the key"},
		Unique: "name",
		Run: func(form *ui.Form) (page.Done, error) {
			if v.Admin() {
				form.Problems.Add("expires_at", t.checkExpiry(model.DateTime(form.Get("expires_at")), account))
			}
			change, err := changeOf(v, form)
			if err != nil {
				return page.Done{}, err
			}
			key, secret, err := t.Control.CreateKey(v, v.Actor, account.Account().Name, change, "")
			return t.reveal(v, "The key "+key.Name+" is ready", model.KeyName{Account: account.Account().Name, Key: key.Name}, secret), err
		},
	}
}

// checkExpiry keeps a form from presenting a secret that no longer works. The API
// and config files accept such a key, since they may be copying one.
func (t Tasks) checkExpiry(expiresAt model.DateTime, account report.Subject) error {
	expiry, err := expiresAt.In(account.Account().Calendar().Location)
	if err == nil && !expiry.IsZero() && !expiry.After(t.Report.Now()) {
		return errors.New("must be in the future")
	}
	return err
}

func (t Tasks) edit(v *page.Visit, subject report.Subject) page.Task {
	key := subject.Key()
	initial := url.Values{"name": {key.Name}, "budget": {model.FormatOptionalAmount(key.Budget)}, page.Revision.Name: {model.ETag(key.Revision)}}
	if !key.ExpiresAt.IsZero() {
		initial.Set("expires_at", key.ExpiresAt.In(subject.Account().Calendar().Location).Format("2006-01-02 15:04:05"))
	}
	return page.Task{
		Task:    ui.Task{Title: "Edit the key", Fields: append(fields(v, subject), page.Revision), Submit: "Save"},
		Initial: initial, Unique: "name",
		Run: func(form *ui.Form) (page.Done, error) {
			change, err := changeOf(v, form)
			if err != nil {
				return page.Done{}, err
			}
			saved, err := t.Control.UpdateKey(v, v.Actor, subject.Name(), change, page.Expected(form))
			return page.Done{Next: t.KeyURL(model.KeyName{Account: subject.Account().Name, Key: saved.Name}), Message: "The key is saved."}, err
		},
	}
}

var overlap = ui.Field{Name: "overlap_seconds", Label: "The old secret stops working", Kind: ui.Select, Options: []ui.Option{
	{Value: "0", Label: "At once"}, {Value: "3600", Label: "In an hour"}, {Value: "86400", Label: "In a day"}, {Value: "604800", Label: "In a week"},
}, Help: "Leave time to put the new one in place, unless an old one has leaked. “At once” also ends the secrets of earlier rotations; otherwise they keep their time."}

func (t Tasks) rotate(v *page.Visit, subject report.Subject) page.Task {
	return page.Task{
		Task: ui.Task{
			Title: "Rotate the key", Intro: "The key gets a new secret. Its limits, its spending and its history stay.",
			Fields: []ui.Field{overlap, page.Revision}, Submit: "Rotate",
		},
		Outdated: "the key has changed since you opened this page, and someone may have rotated it; look at it before you rotate again",
		Initial:  url.Values{overlap.Name: {"86400"}, page.Revision.Name: {model.ETag(subject.Key().Revision)}},
		Run: func(form *ui.Form) (page.Done, error) {
			switch subject.Key().Status(t.Report.Now()) {
			case model.KeyExpired:
				return page.Done{}, errExpired(v)
			case model.KeyRevoked:
				return page.Done{}, model.NewError(model.ErrConflict, "the key is revoked; create another")
			case model.KeyActive:
			}
			seconds := form.Amount(overlap.Name)
			if err := form.Problems.Err(); err != nil {
				return page.Done{}, err
			}
			key, secret, err := t.Control.RotateKey(v, v.Actor, subject.Name(), seconds, page.Expected(form))
			return t.reveal(v, "The key "+key.Name+" has a new secret", subject.Name(), secret), err
		},
	}
}

func errExpired(v *page.Visit) error {
	remedy := "create another key"
	if v.Admin() {
		remedy = "edit its expiry first"
	}
	return model.NewError(model.ErrConflict, "the key has expired, so a new secret would not work; "+remedy)
}

func (t Tasks) revoke(v *page.Visit, subject report.Subject) page.Task {
	return page.Task{
		Task: ui.Task{
			Title: "Revoke the key", Submit: "Revoke " + subject.Key().Name, Danger: true,
			Intro:    "Every request with this key will be refused, for good. Its history stays.",
			Footnote: "To replace a secret, rotate the key instead. A revoked key keeps its place among the plan's keys until its limits have run out.",
		},
		Run: func(*ui.Form) (page.Done, error) {
			return page.Done{Next: t.KeyURL(subject.Name()), Message: "The key is revoked."}, t.Control.RevokeKey(v, v.Actor, subject.Name(), "")
		},
	}
}

func (t Tasks) reveal(v *page.Visit, title string, name model.KeyName, secret string) page.Done {
	return page.Done{Reveal: &ui.Revelation{
		Title: title, Secret: secret, Command: v.Curl(secret), Next: ui.Link{Label: "Watch its usage", URL: t.KeyURL(name)},
	}}
}
