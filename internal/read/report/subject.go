package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Subject is a key, account or plan that an actor has been authorised to read. The zero Subject is
// everyone, and has only a history.
type Subject struct {
	found catalog.Subject
}

func (s Subject) scope() model.Scope {
	if s == (Subject{}) {
		return model.Scope{}
	}
	return s.found.Scope()
}

// calendar returns when the subject's days begin.
func (s Subject) calendar() limiter.Calendar {
	if s.Account() == nil {
		return limiter.Calendar{Location: time.UTC}
	}
	return s.Account().Calendar()
}

// Plan returns the subject's plan, before overrides.
func (s Subject) Plan() *model.Plan { return s.found.Plan() }

// Account returns the subject's account, or nil.
func (s Subject) Account() *model.Account { return s.found.Account() }

// Key returns the subject's key, or nil.
func (s Subject) Key() *model.Key { return s.found.Key() }

// labels returns the labels that all of the subject's checks have.
func (s Subject) labels() model.Labels {
	if key := s.Key(); key != nil {
		return key.Labels
	}
	return nil
}

// EffectivePlan returns the plan as its customer sees it: under the account's
// overrides and the key's budget, and without its shadow rules.
func (s Subject) EffectivePlan(now time.Time) *model.Plan {
	plan := *s.Plan()
	plan.Rules = s.found.Rules(now)
	return plan.Enforced()
}

// Name returns the names of the subject's account and, if it has one, key.
func (s Subject) Name() model.KeyName {
	name := model.KeyName{Account: s.Account().Name}
	if s.Key() != nil {
		name.Key = s.Key().Name
	}
	return name
}

// Subject finds a key or, if the name has none, an account.
func (r *Report) Subject(ctx context.Context, actor model.Actor, name model.KeyName) (Subject, error) {
	var key model.Key
	account, err := r.DB.Account(ctx, name.Account)
	if err == nil && name.Key != "" {
		key, err = r.DB.Key(ctx, account.ID, name.Key)
	}
	scope := model.Scope{AccountID: account.ID, KeyID: key.ID}
	if err := cmp.Or(actor.MayRead(scope), err); err != nil {
		return Subject{}, err
	}
	return r.subjectOf(ctx, scope)
}

// OwnSubject finds the account of a customer, or the key of a key holder.
func (r *Report) OwnSubject(ctx context.Context, actor model.Actor) (Subject, error) {
	return r.subjectOf(ctx, actor.Scope)
}

// Everyone returns the subject of the whole installation's history.
func (r *Report) Everyone(actor model.Actor) (Subject, error) {
	return Subject{}, actor.MayView()
}

// PlanSubject finds a plan, as the subject of the checks that have no account.
func (r *Report) PlanSubject(ctx context.Context, actor model.Actor, name string) (Subject, error) {
	_, err := r.Plan(ctx, actor, name)
	if err := cmp.Or(actor.MayView(), err); err != nil {
		return Subject{}, err
	}
	return r.subjectOf(ctx, model.Scope{Plan: model.Fold(name)})
}

// subjectOf syncs the catalog first, so that a change made through another instance shows at once.
func (r *Report) subjectOf(ctx context.Context, scope model.Scope) (Subject, error) {
	if err := r.Catalog.Sync(ctx); err != nil {
		return Subject{}, err
	}
	found, exists := r.Catalog.ByScope(scope)
	if !exists {
		return Subject{}, model.NewError(model.ErrNotFound, "the key, account or plan has just been deleted")
	}
	return Subject{found}, nil
}

// Standings reads the counters that would apply to a check by the subject and caller.
func (r *Report) Standings(ctx context.Context, subject Subject, caller model.Caller) (enforced, shadows []wire.Standing, _ error) {
	if subject.Account() == nil && caller == (model.Caller{}) {
		return nil, nil, nil
	}
	standings, err := r.Enforcer.AllStandings(ctx, subject.found, caller)
	for _, standing := range standings {
		if subject.isShadow(standing) {
			shadows = append(shadows, standing)
		} else {
			enforced = append(enforced, standing)
		}
	}
	return enforced, shadows, err
}

// StandingsForHolder is like [Report.Standings] for the holder of a key, who must not learn of shadow rules,
// or of the labels of the account's other keys. A rule with By has the key's own value, or else those that the plan lists.
func (r *Report) StandingsForHolder(ctx context.Context, key Subject, caller model.Caller) ([]wire.Standing, error) {
	standings, err := r.Enforcer.Standings(ctx, key.found, caller)
	if err != nil {
		return nil, err
	}
	values := map[string][]string{}
	for _, rule := range key.Plan().Enforced().Rules {
		if rule.By != "" && key.labels()[rule.By] == "" {
			values[rule.By] = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(values[rule.By], maps.Keys(rule.Limits)))))
		}
	}
	labelled, err := r.Enforcer.StandingsByValue(ctx, key.found, caller, values)
	return slices.DeleteFunc(append(standings, labelled...), key.isShadow), err
}

func (s Subject) isShadow(standing wire.Standing) bool {
	rule := s.Plan().Rule(standing.Name)
	return rule != nil && rule.InShadow()
}

// errUnknownSubject means that the text matches no name, and is not a typo of one either.
var errUnknownSubject = errors.New("no account has that name")

// findSubject finds a subject by its name. The text may be a secret, so errors never repeat it.
// They suggest the closest stored name instead.
func (r *Report) findSubject(ctx context.Context, actor model.Actor, text string) (Subject, error) {
	if text == "" {
		return Subject{}, model.Invalid("subject", "is required")
	}
	if kind, id, found := strings.Cut(text, ":"); found && model.Fold(kind)+":" == externalIDPrefix {
		return r.subjectWithExternalID(ctx, actor, strings.TrimSpace(id))
	}
	if len(text) > model.MaxSecretLength {
		return Subject{}, model.Invalid("subject", "is too long to be a secret or a name")
	}
	if plan, isPlan := strings.CutPrefix(model.Fold(text), "plan:"); isPlan {
		plan = strings.TrimSpace(plan)
		subject, err := r.PlanSubject(ctx, actor, plan)
		if errors.Is(err, model.ErrNotFound) {
			err = r.unknownPlanError(ctx, plan)
		}
		return subject, err
	}
	account, key, _ := strings.Cut(text, "/")
	name := model.KeyName{Account: strings.TrimSpace(account), Key: strings.TrimSpace(key)}
	subject, err := r.Subject(ctx, actor, name)
	if errors.Is(err, model.ErrNotFound) {
		err = r.unknownAccountOrKeyError(ctx, name)
	}
	return subject, err
}

const externalIDPrefix = "external_id:"

// subjectWithExternalID may return the stand-in for an account that a check would create.
func (r *Report) subjectWithExternalID(ctx context.Context, actor model.Actor, id string) (Subject, error) {
	if err := cmp.Or(actor.MayView(), r.Catalog.Sync(ctx)); err != nil {
		return Subject{}, err
	}
	if id == "" || model.CheckExternalID(id) != nil {
		return Subject{}, model.Invalid("subject", "needs an id of up to 256 bytes after "+externalIDPrefix)
	}
	found, exists := r.Catalog.ByExternalID(id)
	if !exists {
		return Subject{}, model.Invalid("subject", "no account has that external_id, and no plan is the default for new ones")
	}
	return Subject{found}, nil
}

func (r *Report) unknownPlanError(ctx context.Context, name string) error {
	plans, err := r.DB.Plans(ctx, model.ListParams{})
	if err != nil {
		return err
	}
	names := make([]string, len(plans))
	for i := range plans {
		names[i] = plans[i].Name
	}
	return model.Invalid("subject", "no plan has that name"+didYouMean("plan:", closestName(name, names)))
}

func (r *Report) unknownAccountOrKeyError(ctx context.Context, name model.KeyName) error {
	account, err := r.DB.Account(ctx, name.Account)
	if errors.Is(err, model.ErrNotFound) {
		return r.unknownAccountError(ctx, name.Account)
	} else if err != nil {
		return err
	}
	names, err := r.DB.KeyNames(ctx, account.ID)
	if err != nil {
		return err
	}
	return model.Invalid("subject",
		fmt.Sprintf("the account %q has no key of that name%s", account.Name, didYouMean(account.Name+"/", closestName(name.Key, names))))
}

func (r *Report) unknownAccountError(ctx context.Context, name string) error {
	names, err := r.DB.AccountNamesOfLength(ctx, len(name)-maxEditDistance, len(name)+maxEditDistance)
	if err != nil {
		return err
	}
	closest := closestName(name, names)
	if closest == "" {
		return errUnknownSubject
	}
	return model.Invalid("subject", errUnknownSubject.Error()+didYouMean("", closest))
}

// maxEditDistance is the most characters that can be wrong, missing or extra in a typo.
const maxEditDistance = 2

// closestName returns the name that the text is most likely a typo of, or "".
func closestName(text string, names []string) (closest string) {
	text = model.Fold(text)
	shortest := maxEditDistance + 1
	for _, name := range names {
		if distance := levenshtein.ComputeDistance(text, model.Fold(name)); distance < shortest {
			closest, shortest = name, distance
		}
	}
	return closest
}

func didYouMean(prefix, name string) string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", prefix+name)
}
