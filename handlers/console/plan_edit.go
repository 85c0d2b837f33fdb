package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/control"
	"github.com/quotaline/quotaline/internal/model"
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
	form.fields.Set("version", strconv.FormatInt(current.Version, 10))
	if v.Query("version") == "" {
		return editorOf(v, form).Page(), nil
	}
	review, err := c.review(v, form, wanted.Plan)
	return review.Page(), err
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
	case "review", "save":
		done, review, err := c.reviewOrSave(v, form, action == "save")
		if err != nil {
			editor := editorOf(v, form)
			return done, page.Redisplay(v.Note(editor.Form, err, "name"), editor.Page())
		} else if review != nil {
			return done, page.Redisplay(http.StatusOK, review)
		}
		return done, nil
	default:
		focus := form.rearrange(action)
		editor := editorOf(v, form)
		editor.Focus = focus
		return page.Done{}, page.Redisplay(http.StatusOK, editor.Page())
	}
}

// reviewOrSave saves only what its sender has reviewed against the current version.
// Otherwise it returns the review.
func (c console) reviewOrSave(v *page.Visit, form planForm, save bool) (page.Done, templ.Component, error) {
	expect := control.ExpectNew
	if v.Param("plan") != "" {
		current, err := c.version(v, "")
		if err != nil {
			return page.Done{}, nil, err
		}
		form.fields.Set("name", current.Name)
		expect = control.Expect(model.ETag(current.Revision))
		save = save && form.fields.Get("version") == strconv.FormatInt(current.Version, 10)
	}
	plan, err := form.plan()
	if err != nil {
		return page.Done{}, nil, err
	}
	if save {
		saved, err := c.Control.PutPlan(v, v.Actor, plan, expect)
		if !errors.Is(err, model.ErrStale) {
			return page.Done{Next: consoleui.PlanURL(saved.Name), Message: fmt.Sprintf("Version %d is in force.", saved.Version)}, nil, err
		}
	}
	review, err := c.review(v, form, plan)
	return page.Done{}, review.Page(), err
}

// review compares a plan with the current version, which the form is based on from then on.
func (c console) review(v *page.Visit, form planForm, plan model.Plan) (consoleui.PlanReview, error) {
	review := consoleui.PlanReview{PlanEditor: editorOf(v, form), Changes: model.Diff(nil, plan.Facts())}
	if v.Param("plan") == "" {
		return review, nil
	}
	current, accounts, err := c.planInUse(v)
	if err != nil {
		return review, err
	}
	base, err := c.version(v, form.fields.Get("version"))
	review.Latest, review.Accounts, review.Fresh = current, accounts, plan.FreshCounters(&current.Plan, accounts > 0)
	review.Changes, review.Overtaken = model.Diff(current.Facts(), plan.Facts()), model.Diff(base.Facts(), current.Facts())
	review.Set("version", strconv.FormatInt(current.Version, 10))
	if err != nil || (reflect.DeepEqual(plan.Rules, current.Rules) && slices.Equal(plan.Costs, current.Costs)) {
		return review, err
	}
	preview, err := c.Report.PreviewPlan(v, v.Actor, plan)
	review.Preview = &consoleui.PlanPreview{Preview: preview}
	if errors.Is(err, model.ErrUnavailable) { // which is no reason not to save
		review.Preview.Failure, err = err, nil
	}
	return review, err
}
