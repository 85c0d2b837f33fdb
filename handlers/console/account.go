package console

import (
	"cmp"
	"fmt"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func subjectName(req *page.Request) model.KeyName {
	return model.KeyName{Account: req.Param("account"), Key: req.Param("key")}
}

// selectSubject finds the account or key in the path, and sets the page's range and zone.
func (c console) selectSubject(req *page.Request) (report.Subject, error) {
	subject, err := c.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return subject, err
	}
	return subject, req.SelectRange(subject, report.Last24Hours)
}

// withAccount loads the account in the path for build, and sets the form's breadcrumbs and target. Unless its
// result names a page, the form leads to [returnURL].
func (c console) withAccount(tab consoleui.AccountTab, build func(*page.Request, report.Subject) (page.FormPage, error)) func(*page.Request) (page.FormPage, error) {
	return func(req *page.Request) (page.FormPage, error) {
		account, err := c.Report.Subject(req, req.Actor, subjectName(req))
		if err != nil {
			return page.FormPage{}, err
		}
		formPage, err := build(req, account)
		formPage.Breadcrumbs = consoleui.AccountBreadcrumbs(account.Account().Name)
		formPage.TargetID = fmt.Sprint(account.Account().ID)
		formPage.CancelURL = returnURL(req, tab)
		submit := formPage.OnSubmit
		formPage.OnSubmit = func(form *ui.Form) (page.Result, error) {
			result, err := submit(form)
			result.Next = cmp.Or(result.Next, formPage.CancelURL)
			return result, err
		}
		return formPage, err
	}
}

// returnURL is where one of an account's forms leads: to the page that opened it, or else to a tab.
func returnURL(req *page.Request, fallback consoleui.AccountTab) string {
	next := req.Query("next")
	if req.Form != nil {
		next = cmp.Or(req.Form.Get("next"), next)
	}
	if next == "" {
		return fallback.URL(req.Param("account"))
	}
	return req.SafeURL(next)
}
