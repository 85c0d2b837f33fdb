package console

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/internal/write/planmerge"
	"github.com/quotaline/quotaline/web/consoleui"
)

// planEdit is an operator's plan, as an edit of the current version.
type planEdit struct {
	form planForm
	plan model.Plan
	// current is the zero version if the plan is new.
	current model.PlanVersion
	// overtaken is set if the form was based on an earlier version, and has been merged.
	overtaken *consoleui.Overtaken
}

// editOf merges a form with what was saved since it was opened. After an error, the
// edit has the form to go on with.
func (c console) editOf(v *page.Visit, form planForm) (edit planEdit, err error) {
	edit.form = form
	if v.Param("plan") != "" {
		edit.current, err = c.version(v, "")
		if err != nil {
			return edit, err
		}
		form.fields.Set("name", edit.current.Name)
	}
	edit.plan, err = form.plan()
	if err != nil || edit.isNew() || form.isBasedOn(&edit.current) {
		return edit, err
	}

	base, err := c.version(v, form.fields.Get("version"))
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return edit, err
	}
	if !form.isBasedOn(&base) { // the plan was deleted and made again, so the two have no common version
		base = model.PlanVersion{}
	}
	merge := planmerge.Merge(&base.Plan, &edit.current.Plan, &edit.plan, form.renames())
	edit.overtaken = &consoleui.Overtaken{By: edit.current, Changes: describe.Diff(&base.Plan, &edit.current.Plan), Conflicts: merge.Conflicts}
	edit.form = typedPlan(&merge.Plan)
	edit.form.baseOn(&edit.current, merge.FormerNames)
	edit.plan, err = edit.form.plan()
	return edit, err
}

func (e *planEdit) isNew() bool {
	return e.current.Version == 0
}

func (e *planEdit) options() control.PlanOptions {
	if e.isNew() {
		return control.PlanOptions{Expect: control.MustNotExist}
	}
	return control.PlanOptions{Expect: control.Precondition(model.ETag(e.current.Revision)), Renames: e.form.renames()}
}

// savePlan saves only what its sender has reviewed. If the plan or the overrides at
// stake have changed since, it shows the review again.
func (c console) savePlan(v *page.Visit, form planForm) (page.Done, error) {
	edit, err := c.editOf(v, form)
	if err != nil {
		return page.Done{}, page.Redisplay(edit.refused(v, err))
	}
	if edit.overtaken == nil {
		options := edit.options()
		options.Reviewed = new(form.fields.Get(consoleui.ReviewedField))
		saved, _, err := c.Control.PutPlan(v, v.Actor, edit.plan, options)
		if err == nil {
			return page.Done{Next: consoleui.PlanURL(saved.Name), Message: fmt.Sprintf("Version %d is in force.", saved.Version)}, nil
		}
		if !errors.Is(err, model.ErrStale) {
			return page.Done{}, page.Redisplay(edit.refused(v, err))
		}
	}
	return page.Done{}, page.Redisplay(c.reviewPlan(v, form))
}

// reviewPlan returns the review, or the editor with the reason why the plan cannot be saved.
func (c console) reviewPlan(v *page.Visit, form planForm) (status int, _ templ.Component) {
	edit, err := c.editOf(v, form)
	if err != nil {
		return edit.refused(v, err)
	}
	review, err := c.reviewOf(v, &edit)
	if err != nil {
		return edit.refused(v, err)
	}
	review.Warnings = editorOf(v, form).Warnings // a merge forgets the spelling that they are about
	review.Outdated = form.fields.Has(consoleui.ReviewedField) && form.fields.Get(consoleui.ReviewedField) != review.Effects.LossesDigest()
	return http.StatusOK, review.Page()
}

// reviewOf learns what saving will do from a dry run of the save.
func (c console) reviewOf(v *page.Visit, edit *planEdit) (review consoleui.PlanReview, err error) {
	options := edit.options()
	options.DryRun = true
	_, review.Effects, err = c.Control.PutPlan(v, v.Actor, edit.plan, options)
	if err != nil {
		return review, err
	}
	review.PlanEditor, review.Changes = edit.editor(v), describe.Diff(&edit.current.Plan, &edit.plan)
	review.Set(consoleui.ReviewedField, review.Effects.LossesDigest())
	if edit.isNew() || (reflect.DeepEqual(edit.plan.Rules, edit.current.Rules) && slices.Equal(edit.plan.Costs, edit.current.Costs)) {
		return review, nil
	}
	preview, err := c.Report.PreviewPlan(v, v.Actor, edit.plan, options.Renames)
	review.Preview = &consoleui.PlanPreview{Preview: preview}
	if errors.Is(err, model.ErrUnavailable) { // which is no reason not to save
		review.Preview.Failure, err = err, nil
	}
	return review, err
}

func (e *planEdit) editor(v *page.Visit) consoleui.PlanEditor {
	editor := editorOf(v, e.form)
	editor.Overtaken = e.overtaken
	return editor
}

func (e *planEdit) refused(v *page.Visit, err error) (status int, _ templ.Component) {
	editor := e.editor(v)
	status = v.Note(editor.Form, err, "name")
	return status, editor.Page()
}
