package apptest

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
)

// Password is the password of every operator that [Instance.SignIn] creates.
const Password = "the-password-of-tests"

// Visitor requests pages and keeps its session cookie, as a browser does.
type Visitor struct {
	// At is the instance that receives the requests.
	At      *Instance
	session string
}

// Visitor returns a visitor who has not signed in.
func (i *Instance) Visitor() *Visitor {
	return &Visitor{At: i}
}

// SignIn returns a new operator, whose address is the role at example.com.
func (i *Instance) SignIn(role string) *Visitor {
	i.tb.Helper()
	link := i.API("POST /operators", `{"email": "`+role+`@example.com", "role": "`+role+`"}`).Link()
	operator := i.Visitor()
	operator.Post(link, "password", Password).Expect(http.StatusSeeOther)
	return operator
}

// Customer returns a visitor who has followed a link to an account's portal.
func (i *Instance) Customer(account string) *Visitor {
	i.tb.Helper()
	return i.Visitor().Enter(i.API("POST /accounts/"+account+"/portal-links", "").Link())
}

// KeyHolder returns a visitor who has pasted a key into the portal.
func (i *Instance) KeyHolder(secret string) *Visitor {
	i.tb.Helper()
	holder := i.Visitor()
	holder.Post("/portal/sign-in", "key", secret).Expect(http.StatusSeeOther)
	return holder
}

// Enter follows a one-use link.
func (v *Visitor) Enter(link string) *Visitor {
	v.At.tb.Helper()
	v.Post(link).Expect(http.StatusSeeOther)
	return v
}

// Secret returns the secret of the visitor's session.
func (v *Visitor) Secret() string {
	return v.session
}

// Cookie returns a header that offers the session to the console and the portal alike.
func (v *Visitor) Cookie() string {
	return "Cookie: quotaline_console_session=" + v.session + "; quotaline_portal_session=" + v.session
}

// Get requests a page.
func (v *Visitor) Get(path string) Response {
	v.At.tb.Helper()
	return v.At.Do("GET "+path, "", v.Cookie())
}

// Post sends a form. The fields alternate names and values.
func (v *Visitor) Post(path string, fields ...string) Response {
	v.At.tb.Helper()
	return v.Send(Form{Action: path, Values: url.Values{}}.With(fields...))
}

// Send sends a form.
func (v *Visitor) Send(form Form, headers ...string) Response {
	v.At.tb.Helper()
	headers = append(headers, v.Cookie(), "Content-Type: application/x-www-form-urlencoded")
	return v.keepSession(v.At.Do("POST "+form.Action, form.Values.Encode(), headers...))
}

func (v *Visitor) keepSession(response Response) Response {
	for _, cookie := range (&http.Response{Header: response.Header}).Cookies() {
		if strings.HasSuffix(cookie.Name, "_session") && cookie.Value != "" {
			v.session = cookie.Value
		}
	}
	return response
}

var linkPath = regexp.MustCompile(`/(console|portal)/(join|enter)/\w+`)

// LinkIn returns the path of the first one-use link in a text, or "".
func LinkIn(text string) string {
	return linkPath.FindString(text)
}

// Link returns the path of the one-use link that a response shows.
func (r Response) Link() string {
	r.tb.Helper()
	require.NotEmpty(r.tb, LinkIn(r.Body), r.Body)
	return LinkIn(r.Body)
}

// Text returns a page's text, without tags.
func (r Response) Text() string {
	// A regular expression would be shorter, but is very slow under the race detector.
	var words []string
	for rest := r.Body; rest != ""; {
		text, tag, _ := strings.Cut(rest, "<")
		_, afterTag, closed := strings.Cut(tag, ">")
		if !closed {
			text = rest
		}
		words = append(words, strings.Fields(text)...)
		rest = afterTag
	}
	return html.UnescapeString(strings.Join(words, " "))
}
