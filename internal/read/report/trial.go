package report

import (
	"context"
	"errors"
	"strings"

	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/check/jwtauth"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

// jwtPrefix is how a JSON object begins in base64. It distinguishes a token from a name with two dots.
const jwtPrefix = "eyJ"

// Trial is a dry-run check, with its fields as a person typed them.
type Trial struct {
	Subject string `query:"subject" doc:"account/key, an account, external_id:ID, or plan:NAME"`
	Route   string `query:"route"`
	Cost    string `query:"cost"`
	Units   string `query:"units" doc:"Such as tokens=1200 images=2"`
	Labels  string `query:"labels" doc:"Such as model=large, project=search"`
	User    string `query:"user"`
	IP      string `query:"ip"`
	Origin  string `query:"origin" doc:"The request's Origin header"`
	// fromForm is true if a plain number for money means whole units of the currency, as on every page, instead of
	// millionths.
	fromForm bool
}

// TrialResult is the answer that a check would get.
type TrialResult struct {
	Status   int          `json:"status"`
	Cost     int64        `json:"cost"`
	Endpoint string       `json:"endpoint,omitempty" doc:"The name under which usage history would record the route"`
	Answer   *wire.Answer `json:"answer"`
	IsExempt bool         `json:"exempt,omitempty" doc:"True if the address is exempt from the rules that are per ip"`
	IsNew    bool         `json:"creates_account,omitempty" doc:"True if no account has the external_id, so that the check would create one"`
	// Rules has all of the subject's rules. Shadow rules and rules that do not match have no standing.
	Rules []Meter `json:"-"`
	// Balance is the standing of a prepaid account's balance.
	Balance  *wire.Standing `json:"-"`
	Currency model.Currency `json:"-"`
	// User is the one that was tried, which a JWT may have named.
	User string `json:"-"`
}

// Try answers a check for a named subject, and charges nothing.
func (r *Report) Try(ctx context.Context, actor model.Actor, input Trial) (TrialResult, error) {
	subject, err := r.findSubject(ctx, actor, strings.TrimSpace(input.Subject))
	if errors.Is(err, errUnknownSubject) {
		return TrialResult{}, model.Invalid("subject", err.Error())
	} else if err != nil {
		return TrialResult{}, err
	}
	return r.try(ctx, subject, input)
}

// TryNameOrSecret is like [Report.Try], but the subject may also be a key's secret or a JWT. It returns the
// subject's name, which is safe to display, or "" if the subject was not found.
func (r *Report) TryNameOrSecret(ctx context.Context, actor model.Actor, input Trial) (_ TrialResult, name string, _ error) {
	input.fromForm = true
	name = strings.TrimPrefix(strings.TrimSpace(input.Subject), "Bearer ")
	switch owner, err := r.KeyBySecret(ctx, actor, name); {
	case errors.Is(err, model.ErrNotFound) && jwtauth.LooksLikeJWT(name) && strings.HasPrefix(name, jwtPrefix):
		return r.tryJWT(ctx, actor, name, input)
	case errors.Is(err, model.ErrNotFound):
	case err != nil:
		return TrialResult{}, "", err
	case owner.RotatedAway:
		return invalidKey("this was a secret of the key " + owner.Name().String() + ", but it was rotated away and no longer works"), "", nil
	default:
		name = owner.Name().String()
	}
	subject, err := r.findSubject(ctx, actor, name)
	if errors.Is(err, errUnknownSubject) {
		return invalidKey("no key has this secret. It may be incomplete, or belong to a deleted account or another installation. " +
			"If you meant a name, no account has it. An external id needs “external_id:” before it"), "", nil
	} else if err != nil {
		return TrialResult{}, "", err
	}
	result, err := r.try(ctx, subject, input)
	return result, name, err
}

func (r *Report) tryJWT(ctx context.Context, actor model.Actor, token string, input Trial) (_ TrialResult, name string, _ error) {
	if r.Enforcer.JWTs == nil {
		return invalidKey("this is a JWT, and the server was started without --jwt-issuer"), "", nil
	}
	identity, err := r.Enforcer.VerifyJWT(ctx, token, r.Now())
	if err != nil {
		return invalidKey(err.Error()), "", nil
	}
	name, input.User = externalIDPrefix+identity.ExternalID, identity.User
	subject, err := r.subjectWithExternalID(ctx, actor, identity.ExternalID)
	if err != nil {
		return TrialResult{}, name, err
	}
	result, err := r.try(ctx, subject, input)
	return result, name, err
}

func invalidKey(detail string) TrialResult {
	answer := new(wire.Answer)
	answer.Refuse(wire.KeyInvalid, detail)
	return TrialResult{Status: answer.Status, Answer: answer}
}

func (r *Report) try(ctx context.Context, subject Subject, input Trial) (TrialResult, error) {
	trial, err := input.parse(subject.Plan())
	if err != nil {
		return TrialResult{}, err
	}
	if subject.Account() == nil && trial.Caller == (model.Caller{}) {
		return TrialResult{}, model.Invalid("ip", "a plan needs a user or an address, to say who is counted")
	}

	currency, err := r.Currency(ctx)
	if err != nil {
		return TrialResult{}, err
	}
	outcome, err := r.Enforcer.Try(ctx, subject.found, trial)
	if err != nil {
		return TrialResult{}, err
	}
	answer := outcome.Answer
	return TrialResult{
		IsExempt: outcome.IsExempt, IsNew: subject.found.IsNew(), User: trial.User,
		Status: answer.StatusCode(), Cost: outcome.Cost, Endpoint: r.Catalog.Endpoint(subject.found, trial.Route),
		Answer: answer, Rules: withStandings(newMeters(subject, currency, r.Now()), answer.Rules),
		Balance: standingOf(answer.Rules, model.BalanceRule), Currency: currency,
	}, nil
}

func (t Trial) parse(plan *model.Plan) (enforce.Trial, error) {
	var problems model.Problems
	caller, err := model.ParseCaller(t.User, strings.TrimSpace(t.IP))
	problems.Add("", err)
	trial := enforce.Trial{Caller: caller, Route: t.Route, Origin: strings.TrimSpace(t.Origin), Units: map[string]int64{}}
	if strings.TrimSpace(t.Cost) != "" {
		cost, err := model.ParseAmount(t.Cost)
		problems.Add("cost", err)
		trial.Cost = &cost
	}
	for pair := range strings.FieldsSeq(t.Units) {
		name, amount, _ := strings.Cut(strings.TrimSuffix(pair, ","), "=")
		name = model.Fold(name)
		if plan.IsMoney(name) {
			trial.Units[name], err = t.parseMoney(plan.Currency, amount)
			problems.Add("units", err)
			continue
		}
		trial.Units[name], err = model.ParseAmount(amount)
		if err != nil {
			problems.Add("units", errors.New("must be names with whole numbers, as in tokens=1200 images=2"))
		}
	}
	trial.Labels, err = model.ParseLabels(t.Labels)
	problems.Add("labels", err)
	return trial, problems.Err()
}

func (t Trial) parseMoney(currency model.Currency, text string) (int64, error) {
	if t.fromForm {
		return currency.Parse(currency.FromForm(text))
	}
	return currency.Parse(model.AmountText(text))
}
