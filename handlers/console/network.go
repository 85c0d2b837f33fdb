package console

import (
	"cmp"
	"errors"
	"strconv"
	"time"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/networklist"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// quickBlockLength is how long a block from the busiest addresses lasts. Addresses change hands, and a
// click on the wrong row should not last for ever.
const quickBlockLength = 24 * time.Hour

var networkFields = []ui.Field{
	{
		Name: "list", Label: "Addresses and networks", Kind: ui.LongList, Autofocus: true, Placeholder: "203.0.113.0/24  # a scraper",
		Help: "One a line, or separated by commas. A comment after # becomes the note.",
	},
	{Name: "file", Label: "Or a file of them", Kind: ui.File, Optional: true, Help: "Plain text or CSV, of up to 8 MiB."},
	{Name: "action", Label: "Action", Kind: ui.Select, Options: []ui.Option{
		{Value: string(model.Block), Label: "Block: refuse with 403"},
		{Value: string(model.Exempt), Label: "Exempt: skip the limits per IP address"},
	}},
	{Name: "expires_at", Label: "Expires", Optional: true, Placeholder: "2030-01-31", Help: "A date or a date and time, in UTC."},
	{Name: "note", Label: "Note", Optional: true, Help: "For the lines that have no comment."},
}

func (c console) listNetworks(req *page.Request) (page.List, error) {
	networks, err := c.Report.Networks(req, req.Actor, req.ListParams())
	if err != nil {
		return page.List{}, err
	}
	busiest, err := c.Report.BusiestAddresses(req, req.Actor)
	return page.NewList(req, networks, func(layout ui.Layout, listing ui.Listing, networks []model.Network) templ.Component {
		return consoleui.NetworkList(layout, listing, networks, busiest)
	}), err
}

func (c console) addNetworks(req *page.Request) (page.FormPage, error) {
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Add networks", Breadcrumbs: []ui.Link{{Label: "Networks", URL: consoleui.Networks}}, Fields: networkFields, SubmitLabel: "Add them",
			Footnote: "A network that is already listed gets this action, expiry and note.",
		},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			networks := parseNetworks(form)
			if err := form.Problems.Err(); err != nil {
				return page.Result{}, err
			}
			outcome, err := c.Control.PutNetworks(req, req.Actor, networks)
			return page.Result{Next: consoleui.Networks, Message: networksSavedMessage(len(networks), outcome.Changes)}, err
		},
	}, nil
}

// parseNetworks reads the text and the file as one list.
func parseNetworks(form *ui.Form) (networks []model.Network) {
	if len(form.Get("list")) > model.MaxListTextBytes {
		form.Problems.Add("list", errors.New("is longer than 256 KiB; upload it as a file instead"))
	}
	input := model.NetworkInput{
		CIDR: "::", Action: model.NetworkAction(form.Get("action")), ExpiresAt: model.DateTime(form.Get("expires_at")), Note: form.Get("note"),
	}
	shared, err := input.Resolve()
	form.Problems.Add("", err)
	for _, field := range []string{"list", "file"} {
		entries, err := networklist.Parse(form.Get(field))
		form.Problems.Add(field, err)
		for _, entry := range entries {
			networks = append(networks, model.Network{CIDR: entry.CIDR, Action: shared.Action, ExpiresAt: shared.ExpiresAt, Note: cmp.Or(entry.Note, shared.Note)})
		}
	}
	if len(networks) == 0 && len(form.Problems) == 0 {
		form.Problems.Add("list", errors.New("is required, unless you choose a file"))
	}
	return networks
}

func networksSavedMessage(listed int, changes []model.Change) string {
	var added int64
	for _, change := range changes {
		if change.Action == model.Create {
			added++
		}
	}
	message := "Added " + ui.Count(added, "network") + "."
	if replaced := int64(len(changes)) - added; replaced > 0 {
		message += " Changed " + ui.Number(replaced) + "."
	}
	if unchanged := int64(listed - len(changes)); unchanged > 0 {
		message += " Already listed: " + ui.Number(unchanged) + "."
	}
	return message
}

func (c console) blockAddress(req *page.Request) (page.Result, error) {
	blocked, err := c.Control.CreateNetwork(req, req.Actor, model.NetworkInput{
		CIDR: req.Form.Get("cidr"), Action: model.Block, ExpiresAt: model.DateTimeOf(c.Report.Now().Add(quickBlockLength)), Note: "One of the busiest addresses",
	})
	if errors.Is(err, model.ErrConflict) {
		return page.Result{Next: consoleui.Networks, Message: "Nothing was changed: " + err.Error() + "."}, nil
	}
	return page.Result{Next: consoleui.Networks, Message: model.FormatCIDR(blocked.CIDR) + " was blocked for 24 hours."}, err
}

func (c console) removeNetwork(req *page.Request) (page.Result, error) {
	id, _ := strconv.ParseInt(req.Param("id"), 10, 64) // No entry has the id 0.
	removed, err := c.Control.DeleteNetwork(req, req.Actor, id)
	if errors.Is(err, model.ErrNotFound) {
		return page.Result{Next: consoleui.Networks, Message: "That network had already been removed, or had expired."}, nil
	}
	return page.Result{Next: consoleui.Networks, Message: model.FormatCIDR(removed.CIDR) + " was removed from the list."}, err
}
