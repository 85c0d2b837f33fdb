package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/quotaline/quotaline/internal/model"
)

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

// subjectWithExternalID finds an account by its external ID. If a check would create the account, it returns a
// placeholder for it.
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
