package keyforms

import (
	"net/url"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/networklist"
	"github.com/quotaline/quotaline/web/ui"
)

var restrictionFields = []ui.Field{
	{
		Name: "routes", Label: "Routes", Kind: ui.LongList, Optional: true, Placeholder: "GET /links/*",
		Help: "One per line. {id} stands for one part of a path, and a final * for the rest. Letter case matters.",
	},
	{
		Name: "networks", Label: "IP addresses", Kind: ui.LongList, Optional: true, Placeholder: "203.0.113.0/24",
		Help: "The addresses or networks of the servers that use the key, one per line.",
	},
	{
		Name: "origins", Label: "Websites", Kind: ui.LongList, Optional: true, Placeholder: "https://app.example.com",
		Help: "For a key in a web page: the origins of its pages, one per line. https://*.example.com covers subdomains. " +
			"This stops other websites, but not a program, which can send any Origin header.",
	},
}

func (f Forms) restrict(req *page.Request, subject report.Subject) (page.FormPage, error) {
	key := subject.Key()
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Restrict the key", SubmitLabel: "Save", Fields: append(slices.Clone(restrictionFields), page.RevisionField),
			Intro: "A request must match every list that is filled in, or it is rejected with 403. An empty list allows anything.",
		},
		Initial: url.Values{
			"routes": {strings.Join(key.Routes, "\n")}, "networks": {strings.Join(key.Networks, "\n")}, "origins": {strings.Join(key.Origins, "\n")},
			page.RevisionField.Name: {model.ETag(key.Revision)},
		},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			routes, err := model.ParseEndpoints(form.Get("routes"))
			form.Problems.Add("routes", err)
			networks, err := parseNetworks(form.Get("networks"))
			form.Problems.Add("networks", err)
			if err := form.Problems.Err(); err != nil {
				return page.Result{}, err
			}
			origins := form.List("origins")
			result, err := f.save(req, subject, model.KeyChange{KeyRestrictionsChange: &model.KeyRestrictionsChange{
				Routes: model.Present(routes), Networks: model.Present(networks), Origins: model.Present(origins),
			}})
			return result, ui.OnListFields(err, map[string][]string{"origins": origins})
		},
	}, nil
}

func parseNetworks(text string) (networks []string, _ error) {
	entries, err := networklist.Parse(text)
	for _, entry := range entries {
		networks = append(networks, entry.CIDR.String())
	}
	return networks, err
}

func (f Forms) pause(req *page.Request, subject report.Subject) (page.FormPage, error) {
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Pause the key", SubmitLabel: "Pause " + subject.Key().Name, Danger: true,
			Intro: "Every request with this key will be rejected with 403 until you resume it. Its secret, limits and history stay.",
		},
		OnSubmit: func(*ui.Form) (page.Result, error) {
			return f.setPaused(req, true, "The key was paused.")
		},
	}, nil
}

func (f Forms) resume(req *page.Request) (page.Result, error) {
	return f.setPaused(req, false, "The key was resumed.")
}

func (f Forms) setPaused(req *page.Request, paused bool, message string) (page.Result, error) {
	name := f.SubjectName(req)
	_, err := f.Control.UpdateKey(req, req.Actor, name, model.KeyChange{Paused: model.Present(paused)}, "")
	return page.Result{Next: f.KeyURL(name), Message: message}, err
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
