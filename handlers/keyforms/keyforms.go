// Package keyforms has the console's and portal's forms that create, edit, restrict, pause, rotate and revoke a key.
package keyforms

import (
	"fmt"

	"github.com/quotaline/quotaline/handlers/page"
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
	routes.Form(newKeyPath, f.withSubject(f.create))
	routes.Form(keyPath+"/edit", f.withSubject(f.edit))
	routes.Form(keyPath+"/restrict", f.withSubject(f.restrict))
	routes.Form(keyPath+"/pause", f.withSubject(f.pause))
	routes.Action(keyPath+"/resume", f.resume)
	routes.Form(keyPath+"/rotate", f.withSubject(f.rotate))
	routes.Form(keyPath+"/revoke", f.withSubject(f.revoke))
}

// withSubject loads the request's account or key for build, and sets the form's breadcrumbs and target.
func (f Forms) withSubject(build func(*page.Request, report.Subject) (page.FormPage, error)) func(*page.Request) (page.FormPage, error) {
	return func(req *page.Request) (page.FormPage, error) {
		subject, err := f.Report.Subject(req, req.Actor, f.SubjectName(req))
		if err != nil {
			return page.FormPage{}, err
		}
		formPage, err := build(req, subject)
		formPage.Breadcrumbs = f.Breadcrumbs(subject.Account().Name)
		formPage.TargetID = fmt.Sprint(subject.Account().ID)
		if key := subject.Key(); key != nil {
			formPage.TargetID = fmt.Sprint(key.ID)
			formPage.Breadcrumbs = append(formPage.Breadcrumbs, ui.Link{Label: key.Name, URL: f.KeyURL(subject.Name())})
		}
		return formPage, err
	}
}

func (f Forms) save(req *page.Request, subject report.Subject, change model.KeyChange) (page.Result, error) {
	saved, err := f.Control.UpdateKey(req, req.Actor, subject.Name(), change, page.Precondition(req.Form))
	return page.Result{Next: f.KeyURL(model.KeyName{Account: subject.Account().Name, Key: saved.Name}), Message: "The key was saved."}, err
}

var errRevoked = model.NewError(model.ErrConflict, "the key is revoked; create another")

func (f Forms) secretResult(req *page.Request, title string, name model.KeyName, secret string) page.Result {
	return page.Result{SecretPage: &ui.SecretPage{
		Title: title, Secret: secret, Command: req.CurlCommand(secret), Next: ui.Link{Label: "Watch its usage", URL: f.KeyURL(name)},
	}}
}
