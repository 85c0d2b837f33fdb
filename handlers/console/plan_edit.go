package console

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/planmerge"
	"github.com/quotaline/quotaline/web/consoleui"
)

func editorOf(v *page.Visit, form planForm) consoleui.PlanEditor {
	typed, _ := form.asTyped() // the sentences say what is unreadable
	return consoleui.PlanEditor{
		Frame: v.Frame, Form: form.flat(), Name: v.Param("plan"),
		Sentences: form.sentences(), Warnings: typed.Warnings(), Costs: len(form.lists["costs"]),
	}
}

// openEditor starts a new plan, edits the current version, or reviews a roll-back.
func (c console) openEditor(v *page.Visit) (templ.Component, error) {
	if v.Param("plan") == "" {
		form := planFormOf(url.Values{})
		form.rearrange("add rule")
		form.rearrange("add quota")
		editor := editorOf(v, form)
		editor.Focus = "name"
		return editor.Page(), nil
	}
	current, err := c.version(v, "")
	if err != nil {
		return nil, err
	}
	wanted, err := c.version(v, v.Query("version"))
	if err != nil {
		return nil, err
	}
	form := typedPlan(&wanted.Plan)
	form.baseOn(&current, planmerge.FormerNames(&current.Plan, &wanted.Plan))
	if v.Query("version") == "" {
		return editorOf(v, form).Page(), nil
	}
	_, review := c.reviewPlan(v, form) // a version that cannot be saved opens in the editor
	return review, nil
}

func (c console) editPlan(v *page.Visit) (page.Done, error) {
	form := planFormOf(v.Form.Values)
	// The editor sends no more, and one field can name a thousandth rule, which takes megabytes to show.
	if len(form.lists["rules"]) > model.MaxRules || len(form.lists["costs"]) > model.MaxCosts {
		return page.Done{}, model.Invalid("", fmt.Sprintf("a plan can have at most %d rules and %d costs", model.MaxRules, model.MaxCosts))
	}
	switch action := v.Form.Get("do"); action {
	case "read":
		return page.Done{}, page.Redisplay(http.StatusOK, editorOf(v, form).Reading())
	case "review":
		return page.Done{}, page.Redisplay(c.reviewPlan(v, form))
	case "save":
		return c.savePlan(v, form)
	default:
		focus := form.rearrange(action)
		editor := editorOf(v, form)
		editor.Focus = focus
		return page.Done{}, page.Redisplay(http.StatusOK, editor.Page())
	}
}
