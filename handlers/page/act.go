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

// doubleClickTime is how soon a repeat must follow to pass without a remark.
const doubleClickTime = 10 * time.Second

// Done is what follows a change: a page to go on to, or a secret to show.
type Done struct {
	Next string
	// Message stays on a live page, so it tells what was done and not how things stand.
	Message string
	Reveal  *ui.Revelation
	// Session is the secret of a session that the change opened.
	Session string
}

// result is what is kept of a form for its repeats.
type result struct {
	Done
	At time.Time
}

// redisplayError ends an act that changed nothing, with a page.
type redisplayError struct {
	status int
	view   templ.Component
}

func (*redisplayError) Error() string { return "the form changed nothing" }

// Redisplay returns the error with which an act shows a page and changes nothing,
// as it does with a form that has problems.
func Redisplay(status int, view templ.Component) error {
	return &redisplayError{status, view}
}

// Act registers a form that makes a change. However often the same form is sent
// with the same values, it takes effect once, and each sender gets the first result.
func (r Routes) Act(path string, act func(*Visit) (Done, error)) {
	r.Query(path, func(v *Visit) error {
		first, err := v.once(act)
		if page, ok := errors.AsType[*redisplayError](err); ok {
			return v.Render(page.status, page.view)
		} else if err != nil {
			return err
		}
		if first.Session == "" && v.site.Report.Now().Sub(first.At) > doubleClickTime {
			first.Message = "This form had been sent before, so nothing was changed this time."
			if first.Reveal != nil {
				first.Message += " What you see is from then, and may no longer work."
			}
		}
		return v.finish(first.Done)
	})
}

// Query registers a form that is harmless to repeat, whose handler writes its own
// answer unless it fails.
func (r Routes) Query(path string, serve func(*Visit) error) {
	r.site.pages.POST(path, r.handler(func(v *Visit) (err error) {
		v.Form, err = v.readForm()
		if err != nil {
			return err
		}
		return serve(v)
	}))
}

// once returns the result of the first time that the visit's form was sent.
func (v *Visit) once(act func(*Visit) (Done, error)) (result, error) {
	id := v.Form.Get(ui.FormIDField)
	v.Form.Del(ui.FormIDField)
	if id == "" { // as from a script, or from the page of an older instance
		done, err := act(v)
		return result{done, v.site.Report.Now()}, err
	}
	// A form that is corrected and sent again is a new request, so its values are part of the key.
	request := control.IdempotentRequest{Secret: id, Key: v.URL.RequestURI() + " " + v.Form.Encode()}
	if v.Actor != (model.Actor{}) {
		request.Secret += " " + v.cookie(sessionCookie)
	}
	stored, err := v.site.Control.Once(v, request, func(ctx context.Context) ([]byte, error) {
		v.site.Control.Mention(ctx, cmp.Or(v.Param("account"), v.Actor.ScopeName.Account)) // even if the form changes nothing
		within := *v
		within.Context = ctx
		done, err := act(&within)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result{done, v.site.Report.Now()})
	})
	var first result
	if err == nil {
		err = json.Unmarshal(stored, &first)
	}
	return first, err
}

func (v *Visit) finish(done Done) error {
	if done.Session != "" {
		v.replaceSession(done.Session)
	}
	if done.Reveal != nil {
		v.Flash = done.Message
		return v.Render(http.StatusOK, ui.Reveal(v.Frame, *done.Reveal))
	}
	if done.Message != "" {
		v.setCookie(flashCookie, done.Message, time.Minute)
	}
	v.gin.Redirect(http.StatusSeeOther, v.withOwner(done.Next))
	return nil
}
