package report

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/quotaline/quotaline/internal/model"
)

// errUnknownSubject is for text that is not even close to a name.
var errUnknownSubject = errors.New("no account has that name")

// typedSubject finds a subject by its name. The text may be a secret, which can have
// any shape, so no error repeats it. They offer the closest stored name instead.
func (r *Report) typedSubject(ctx context.Context, actor model.Actor, text string) (Subject, error) {
	if text == "" {
		return Subject{}, model.Invalid("subject", "is required")
	}
	if len(text) > model.MaxSecretLength {
		return Subject{}, model.Invalid("subject", "is too long to be a secret or a name")
	}
	if plan, isPlan := strings.CutPrefix(model.Fold(text), "plan:"); isPlan {
		plan = strings.TrimSpace(plan)
		subject, err := r.PlanSubject(ctx, actor, plan)
		if errors.Is(err, model.ErrNotFound) {
			err = r.unknownPlan(ctx, plan)
		}
		return subject, err
	}
	account, key, _ := strings.Cut(text, "/")
	name := model.KeyName{Account: strings.TrimSpace(account), Key: strings.TrimSpace(key)}
	subject, err := r.Subject(ctx, actor, name)
	if errors.Is(err, model.ErrNotFound) {
		err = r.unknownAccountOrKey(ctx, name)
	}
	return subject, err
}

func (r *Report) unknownPlan(ctx context.Context, name string) error {
	plans, err := r.DB.Plans(ctx, model.Page{})
	if err != nil {
		return err
	}
	names := make([]string, len(plans))
	for i := range plans {
		names[i] = plans[i].Name
	}
	return model.Invalid("subject", "no plan has that name"+didYouMean("plan:", closestName(name, names)))
}

func (r *Report) unknownAccountOrKey(ctx context.Context, name model.KeyName) error {
	account, err := r.DB.Account(ctx, name.Account)
	if errors.Is(err, model.ErrNotFound) {
		return r.unknownAccount(ctx, name.Account)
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

func (r *Report) unknownAccount(ctx context.Context, name string) error {
	names, err := r.DB.AccountNamesOfLength(ctx, len(name)-longestTypo, len(name)+longestTypo)
	if err != nil {
		return err
	}
	closest := closestName(name, names)
	if closest == "" {
		return errUnknownSubject
	}
	return model.Invalid("subject", errUnknownSubject.Error()+didYouMean("", closest))
}

// longestTypo is in characters that are wrong, missing or extra.
const longestTypo = 2

// closestName returns "" if the text is no typo of any of the names.
func closestName(text string, names []string) (closest string) {
	text, shortest := model.Fold(text), longestTypo+1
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
