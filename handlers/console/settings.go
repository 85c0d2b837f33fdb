package console

import (
	"net/url"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) editSettings(v *page.Visit) (page.Task, error) {
	settings, err := c.Report.Settings(v)
	fields := []ui.Field{
		{Name: "product_name", Label: "Product name", Optional: true},
		{Name: "logo", Label: "Logo", Kind: ui.File, Optional: true, Help: "A PNG, JPEG, GIF, WebP or SVG image of up to 256 KiB."},
	}
	if settings.LogoHash != "" {
		fields = append(fields, ui.Field{Name: "remove_logo", Label: "Remove the current logo", Kind: ui.Checkbox})
	}
	return page.Task{
		Task:    ui.Task{Title: "Settings", Intro: "Your customers see these at the top of the portal, " + v.PublicURL + "/portal.", Fields: fields, Submit: "Save"},
		Initial: url.Values{"product_name": {settings.ProductName}},
		Run: func(form *ui.Form) (page.Done, error) {
			change := model.SettingsChange{ProductName: model.Give(form.Get("product_name"))}
			if logo := form.Get("logo"); logo != "" || form.Checked("remove_logo") {
				change.Logo = model.Give([]byte(logo))
			}
			_, err := c.Control.UpdateSettings(v, v.Actor, change)
			return page.Done{Next: consoleui.Settings, Message: "The settings are saved."}, err
		},
	}, err
}
