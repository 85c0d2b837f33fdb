package console

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/internal/write/planmerge"
	"github.com/quotaline/quotaline/web/consoleui"
)

// planEdit is a submitted plan, expressed as an edit of the current version.
type planEdit struct {
	form planForm
	plan model.Plan
	// current is the zero version if the plan is new.
	current model.PlanVersion
	// concurrent is set if the form was based on an earlier version and has been merged.
	concurrent *consoleui.ConcurrentEdit
}

// mergeEdit merges a form with any versions that were saved since it was opened. Even after an error,
// the returned edit holds the form to show.
func (c console) mergeEdit(req *page.Request, form planForm) (edit planEdit, err error) {
	edit.form = form
	if req.Param("plan") != "" {
		edit.current, err = c.planVersion(req, "")
		if err != nil {
			return edit, err
		}
		form.fields.Set("name", edit.current.Name)
	}
	edit.plan, err = form.normalizedPlan()
	if err != nil || edit.isNew() || form.isBasedOn(&edit.current) {
		return edit, err
	}

	base, err := c.planVersion(req, form.fields.Get("version"))
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return edit, err
	}
	if !form.isBasedOn(&base) { // the plan was deleted and recreated, so there is no common ancestor
		base = model.PlanVersion{}
	}
	merge := planmerge.Merge(&base.Plan, &edit.current.Plan, &edit.plan, form.renames())
	edit.concurrent = &consoleui.ConcurrentEdit{Latest: edit.current, Changes: describe.PlanChanges(&base.Plan, &edit.current.Plan), Conflicts: merge.Conflicts}
	edit.form = newPlanForm(&merge.Plan, form.currency)
	edit.form.setBase(&edit.current, merge.FormerNames)
	edit.form.clearNames(form.generatedNames()) // they are made again, since the other version may have taken them
	edit.plan, err = edit.form.normalizedPlan()
	return edit, err
}

func (e *planEdit) isNew() bool {
	return e.current.Version == 0
}

// changesDecisions reports whether the edit can change which checks are allowed.
func (e *planEdit) changesDecisions() bool {
	return !reflect.DeepEqual(e.plan.Rules, e.current.Rules) || !slices.Equal(e.plan.Costs, e.current.Costs) ||
		!reflect.DeepEqual(e.plan.Prices, e.current.Prices) || e.plan.Prepaid != e.current.Prepaid
}

func (e *planEdit) options() control.PlanOptions {
	if e.isNew() {
		return control.PlanOptions{Precondition: control.MustNotExist}
	}
	return control.PlanOptions{Precondition: control.Precondition(model.ETag(e.current.Revision)), Renames: e.form.renames()}
}

// savePlan saves only what the operator has reviewed. If the plan or the affected overrides have
// changed since the review, it shows the review again.
func (c console) savePlan(req *page.Request, form planForm) (page.Result, error) {
	edit, err := c.mergeEdit(req, form)
	if err != nil {
		return page.Result{}, page.Redisplay(edit.editorWithError(req, err))
	}
	if edit.concurrent == nil {
		options := edit.options()
		options.Reviewed = new(form.fields.Get(consoleui.ReviewedField))
		saved, _, err := c.Control.PutPlan(req, req.Actor, edit.plan, options)
		if err == nil {
			return page.Result{Next: consoleui.PlanURL(saved.Name), Message: fmt.Sprintf("The plan is saved as version %d.", saved.Version)}, nil
		}
		if !errors.Is(err, model.ErrStale) {
			return page.Result{}, page.Redisplay(edit.editorWithError(req, err))
		}
	}
	return page.Result{}, page.Redisplay(c.reviewPlan(req, form))
}

// reviewPlan returns the review, or the editor with the reason why the plan cannot be saved.
func (c console) reviewPlan(req *page.Request, form planForm) (status int, _ templ.Component) {
	edit, err := c.mergeEdit(req, form)
	if err != nil {
		return edit.editorWithError(req, err)
	}
	review, err := c.buildReview(req, &edit)
	if err != nil {
		return edit.editorWithError(req, err)
	}
	if edit.concurrent != nil {
		review.Warnings = append(windowWarnings(form), review.Warnings...)
	}
	review.LossesChanged = form.fields.Has(consoleui.ReviewedField) && form.fields.Get(consoleui.ReviewedField) != review.Effects.LossesDigest()
	return http.StatusOK, review.Page()
}

// windowWarnings returns the warnings about how windows were typed, which a merge loses by normalizing them.
func windowWarnings(form planForm) []model.InputWarning {
	input, _ := form.input()
	return slices.DeleteFunc(input.Warnings(), func(w model.InputWarning) bool { return !strings.HasSuffix(w.Field, ".window") })
}

// buildReview does a dry run of the save to find its effects, and adds a preview if the limits change.
func (c console) buildReview(req *page.Request, edit *planEdit) (review consoleui.PlanReview, err error) {
	options := edit.options()
	options.DryRun = true
	_, review.Effects, err = c.Control.PutPlan(req, req.Actor, edit.plan, options)
	if err != nil {
		return review, err
	}
	review.PlanEditor = edit.editor(req)
	review.Changes = describe.PlanChanges(&edit.current.Plan, &edit.plan)
	review.WasPrepaid = edit.current.Prepaid
	review.Set(consoleui.ReviewedField, review.Effects.LossesDigest())
	if edit.isNew() || !edit.changesDecisions() {
		return review, nil
	}
	preview, err := c.Report.PreviewPlan(req, req.Actor, edit.plan, options.Renames)
	review.Preview = &consoleui.PlanPreview{Preview: preview}
	if errors.Is(err, model.ErrUnavailable) { // the plan can still be saved without a preview
		review.Preview.Failure, err = err, nil
	}
	return review, err
}

func (e *planEdit) editor(req *page.Request) consoleui.PlanEditor {
	editor := newPlanEditor(req, e.form)
	editor.ConcurrentEdit = e.concurrent
	return editor
}

func (e *planEdit) editorWithError(req *page.Request, err error) (status int, _ templ.Component) {
	editor := e.editor(req)
	status = req.AddFormError(editor.Form, err, "name")
	editor.SortProblems()
	return status, editor.Page()
}
