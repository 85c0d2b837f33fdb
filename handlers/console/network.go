package console

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/networklist"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// quickBlockLength is how long a one-click block of a busy address lasts. It expires because IP addresses
// are reassigned, and because the click may have been on the wrong row.
const quickBlockLength = 24 * time.Hour

var networkBreadcrumbs = []ui.Link{{Label: "Networks", URL: consoleui.Networks}}

var networkFields = []ui.Field{
	{
		Name: "list", Label: "Addresses and networks", Kind: ui.LongList, Autofocus: true, Placeholder: "203.0.113.0/24  # a scraper",
		Help: "One per line, or separated by commas. A comment after # is added to the note.",
	},
	{Name: "file", Label: "File", Kind: ui.File, Optional: true, Help: "Instead of pasting, or as well: plain text or CSV, of up to 8 MiB."},
	{Name: "action", Label: "Action", Help: "A proxy is never exempt, since everyone behind it would be.", Kind: ui.Select, Options: []ui.Option{
		{Value: string(model.Block), Label: "Block: reject with 403"},
		{Value: string(model.Exempt), Label: "Exempt: skip the limits per IP address"},
	}},
	{Name: "expires_at", Label: "Expires", Optional: true, Placeholder: "2030-01-31", Help: "A date or a date and time, in UTC."},
	{Name: "note", Label: "Note", Optional: true, Help: "Such as the name of the list. A search for it finds these networks again."},
}

func (c console) listNetworks(req *page.Request) (page.List, error) {
	params := req.ListParams()
	networks, err := c.Report.Networks(req, req.Actor, params)
	if err != nil {
		return page.List{}, err
	}
	count := int64(len(networks.Items))
	if networks.NextOffset > 0 || params.Offset > 0 { // Only a list of several pages needs a query to count it.
		count, err = c.Report.CountNetworks(req, req.Actor, params.Search)
		if err != nil {
			return page.List{}, err
		}
	}
	var busiest []report.BusyAddress
	if params.Search == "" && params.Offset == 0 {
		busiest, err = c.Report.BusiestAddresses(req, req.Actor)
	}
	return page.NewList(req, networks, func(layout ui.Layout, listing ui.Listing, networks []model.Network) templ.Component {
		return consoleui.NetworkList(layout, listing, networks, count, busiest)
	}), err
}

func (c console) addNetworks(req *page.Request) (page.FormPage, error) {
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Add networks", Breadcrumbs: networkBreadcrumbs, Fields: networkFields, SubmitLabel: "Add them",
			Footnote: "A network that is already listed stays as it is.",
		},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			networks := parseNetworks(form)
			if err := form.Problems.Err(); err != nil {
				return page.Result{}, err
			}
			added, err := c.Control.AddNetworks(req, req.Actor, networks)
			return page.Result{Next: consoleui.Networks, Message: networksAddedMessage(added, len(networks))}, err
		},
	}, nil
}

// parseNetworks reads the text and the file as one list.
func parseNetworks(form *ui.Form) (networks []model.Network) {
	if len(form.Get("list")) > model.MaxListTextBytes {
		form.Problems.Add("list", errors.New("is longer than 256 KiB; upload it as a file instead"))
	}
	// The fields that all entries share are validated once, with a placeholder for the network.
	input := model.NetworkInput{
		CIDR: "::", Action: model.NetworkAction(form.Get("action")), ExpiresAt: model.DateTime(form.Get("expires_at")), Note: form.Get("note"),
	}
	shared, err := input.Resolve()
	form.Problems.Add("", err)
	for _, field := range []string{"list", "file"} {
		entries, err := networklist.Parse(form.Get(field))
		form.Problems.Add(field, err)
		for _, entry := range entries {
			note := fmt.Sprintf("%.*s", model.MaxNetworkNoteLength, shared.Note+" "+entry.Note)
			networks = append(networks, model.Network{CIDR: entry.CIDR, Action: shared.Action, ExpiresAt: shared.ExpiresAt, Note: strings.TrimSpace(note)})
		}
	}
	if len(networks) == 0 && len(form.Problems) == 0 {
		form.Problems.Add("list", errors.New("is required, unless you choose a file"))
	}
	return networks
}

func networksAddedMessage(added []model.Network, given int) string {
	message := "Added " + ui.Count(int64(len(added)), "network") + "."
	if unchanged := given - len(added); unchanged > 0 {
		message += " Already listed, and left unchanged: " + ui.Number(int64(unchanged)) + "."
	}
	if i := slices.IndexFunc(added, blocksPrivateAddresses); i >= 0 {
		message += " Note that " + model.FormatCIDR(added[i].CIDR) + " has private addresses. If your own servers use any that you blocked, they now get 403."
	}
	return message
}

func blocksPrivateAddresses(network model.Network) bool {
	first := network.CIDR.Addr()
	return network.Action == model.Block && (first.IsPrivate() || first.IsLoopback() || network.CIDR.Bits() == 0)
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

// countField holds the number of networks that the form offered to remove.
var countField = ui.Field{Name: "count", Kind: ui.Hidden}

func (c console) removeMatchingNetworks(req *page.Request) (page.FormPage, error) {
	search := req.Query("search")
	count, err := c.Report.CountNetworks(req, req.Actor, search)
	intro := "Every entry will be removed, whether it blocks or exempts."
	if search != "" {
		intro = "Every entry that a search for “" + search + "” finds will be removed, whether it blocks or exempts."
	}
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Remove networks", Breadcrumbs: networkBreadcrumbs, Intro: intro, Fields: []ui.Field{countField},
			SubmitLabel: "Remove " + ui.Count(count, "network"), Danger: true,
		},
		Initial:      url.Values{countField.Name: {ui.Number(count)}},
		StaleMessage: "the list has changed since you opened this page; look at the new number before you continue",
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			expected := form.Amount(countField.Name)
			form.Set(countField.Name, ui.Number(count))
			if err := form.Problems.Err(); err != nil {
				return page.Result{}, err
			}
			err := c.Control.DeleteNetworksMatching(req, req.Actor, search, expected)
			return page.Result{Next: consoleui.Networks, Message: "Removed " + ui.Count(expected, "network") + "."}, err
		},
	}, err
}
