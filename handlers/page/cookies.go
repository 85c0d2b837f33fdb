package page

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
)

const (
	sessionCookie = "session"
	flashCookie   = "flash"
)

// Session returns the secret of the browser's session.
func (req *Request) Session() string {
	return req.Cookie(sessionCookie)
}

// replaceSession sets the session cookie and ends the browser's previous session. Otherwise an open
// stream would keep using that session, and nobody could sign out of it.
func (req *Request) replaceSession(session string) {
	if previous := req.Session(); previous != "" && previous != session {
		_ = req.site.Auth.SignOut(req, previous) // if this fails, the session still expires
	}
	req.SetCookie(sessionCookie, session, req.site.SessionLifetime)
}

func (req *Request) cookieName(kind string) string {
	return "quotaline_" + path.Base(req.site.Home) + "_" + kind
}

// Cookie returns the value of one of the site's cookies, or "".
func (req *Request) Cookie(kind string) string {
	value, _ := req.gin.Cookie(req.cookieName(kind)) // a missing cookie reads as empty
	return value
}

// SetCookie sets one of the site's cookies, which scripts cannot read.
func (req *Request) SetCookie(kind, value string, lifetime time.Duration) {
	http.SetCookie(req.gin.Writer, &http.Cookie{
		Name: req.cookieName(kind), Value: url.QueryEscape(value), Path: req.site.Home, MaxAge: int(lifetime.Seconds()),
		Secure: strings.HasPrefix(req.PublicURL, "https:"), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

// TakeCookie is like [Request.Cookie], but also deletes the cookie.
func (req *Request) TakeCookie(kind string) string {
	value := req.Cookie(kind)
	if value != "" {
		req.SetCookie(kind, "", -time.Second)
	}
	return value
}
