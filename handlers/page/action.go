package page

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/web/ui"
)

// doubleClickWindow is how long a resubmitted form counts as a double click. After that, the user is
// told that the form was already sent.
const doubleClickWindow = 10 * time.Second

// Result says how to respond to a successful action: with a redirect to Next, or with a page that
// shows a secret. It is stored as JSON in idempotency records, so its JSON names must not change.
type Result struct {
	Next string
	// Message is the flash message. It stays on a live page, so it should say what was done rather
	// than describe the current state.
	Message    string
	SecretPage *ui.SecretPage `json:"Reveal"`
	// Session is the secret of the session that the action started, if any.
	Session string
}

// storedResult is the content of a form's idempotency record.
type storedResult struct {
	Result
	At time.Time
}

type redisplayError struct {
	status int
	view   templ.Component
}

func (*redisplayError) Error() string { return "the form is shown again without a change" }

// Redisplay returns an error that ends an action without a change and shows the given page.
func Redisplay(status int, view templ.Component) error {
	return &redisplayError{status, view}
}

// Action registers a POST that makes a change. It is idempotent: a form that is submitted again with
// the same values takes effect once, and every submission gets the first result.
func (r Routes) Action(path string, action func(*Request) (Result, error)) {
	r.Post(path, func(req *Request) error {
		first, err := req.runOnce(action)
		if redisplay, ok := errors.AsType[*redisplayError](err); ok {
			return req.Render(redisplay.status, redisplay.view)
		} else if err != nil {
			return err
		}
		if first.Session == "" && req.site.Report.Now().Sub(first.At) > doubleClickWindow {
			first.Message = "This form had been sent before, so nothing was changed this time."
			if first.SecretPage != nil {
				first.Message += " What you see is from then, and may no longer work."
			}
		}
		return req.Respond(first.Result)
	})
}

// Post registers a POST that is safe to repeat. Unless it fails, the handler writes its own response.
func (r Routes) Post(path string, serve func(*Request) error) {
	r.site.pages.POST(path, r.handler(func(req *Request) (err error) {
		req.Form, err = req.readForm()
		if err != nil {
			return err
		}
		return serve(req)
	}))
}

// runOnce runs the action, or returns the stored result if the same form was submitted before.
func (req *Request) runOnce(action func(*Request) (Result, error)) (storedResult, error) {
	id := req.Form.Get(ui.FormIDField)
	req.Form.Del(ui.FormIDField)
	if id == "" { // scripts and the pages of older instances send no form ID
		result, err := action(req)
		return storedResult{result, req.site.Report.Now()}, err
	}
	// A form that is corrected and sent again is a new request, so its values are part of the key.
	idempotent := control.IdempotentRequest{Secret: id, Key: req.URL.RequestURI() + " " + req.Form.Encode()}
	if req.Actor != (model.Actor{}) {
		idempotent.Secret += " " + req.Session()
	}
	stored, err := req.site.Control.RunIdempotent(req, idempotent, func(ctx context.Context) ([]byte, error) {
		// The record must be erased with the account, even if the action changes nothing.
		req.site.Control.LinkResponseToAccount(ctx, cmp.Or(req.Param("account"), req.Actor.ScopeName.Account))
		inTx := *req
		inTx.Context = ctx
		result, err := action(&inTx)
		if err != nil {
			return nil, err
		}
		return json.Marshal(storedResult{result, req.site.Report.Now()})
	})
	if err != nil {
		return storedResult{}, err
	}
	var first storedResult
	err = json.Unmarshal(stored, &first)
	return first, err
}

// Respond ends a request with the result of a change.
func (req *Request) Respond(result Result) error {
	if result.Session != "" {
		req.replaceSession(result.Session)
	}
	if result.SecretPage != nil {
		if result.Session != "" {
			if err := req.actAsSession(result.Session); err != nil {
				return err
			}
		}
		req.Flash = result.Message
		return req.Render(http.StatusOK, ui.ShowSecret(req.Layout, *result.SecretPage))
	}
	if result.Message != "" {
		req.SetCookie(flashCookie, result.Message, time.Minute)
	}
	req.gin.Redirect(http.StatusSeeOther, req.withOwner(result.Next))
	return nil
}
