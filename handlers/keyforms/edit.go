package keyforms

import (
	"errors"
	"net/url"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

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
			spec = ui.FormSpec{Title: spec.Title, Intro: ui.Sentence(describe.KeyLimit(count))}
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

// editRevoked offers only the labels. An admin may need to clear them, because a customer cannot create
// keys while any key has labels, even a revoked key.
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
