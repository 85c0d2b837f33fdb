package keyforms

import (
	"net/url"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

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
