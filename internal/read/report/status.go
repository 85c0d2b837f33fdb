package report

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/model"
)

// maxShownRequests is the most pending requests that a [Status] lists.
const maxShownRequests = 10

// Status is what may need an operator's attention right now.
type Status struct {
	Now             time.Time
	Health          Health
	Instances       []model.Instance
	ChecksPerSecond float64
	// Quotas are sorted with the fullest first, and Balances with the lowest first. Both leave out suspended accounts.
	Quotas   []QuotaRisk
	Balances []LowBalance
	// CountersUnknown is true if Redis failed, so Quotas is empty.
	CountersUnknown bool
	// PendingRequests are the newest that wait for an answer.
	PendingRequests []model.Request
	// FailingWebhooks is empty unless the actor is an admin.
	FailingWebhooks []model.WebhookSummary
	// MailError is why the latest attempt to send mail failed. It is empty unless the actor is an admin.
	MailError string
	// SignUpLacksMail and SignUpLacksSettings say what a plan that is open for sign-up still needs.
	SignUpLacksMail, SignUpLacksSettings bool
	// ExpiringTokens expire within a week, or expired in the last week. Tokens with a lifetime of less than a day are
	// omitted.
	ExpiringTokens []model.Token
}

// LowBalance is a prepaid account that has little or nothing left.
type LowBalance struct {
	Account string
	model.Balance
	// HasRefused is true if the balance was too low for a request since its latest credit.
	HasRefused bool
}

// Status returns what may need the actor's attention.
func (r *Report) Status(ctx context.Context, actor model.Actor) (Status, error) {
	if err := actor.MayView(); err != nil {
		return Status{}, err
	}
	candidates, err := r.limitCandidates.get(ctx, r.SlowQuery, struct{}{}, r.findLimitCandidates)
	if err != nil {
		return Status{}, err
	}
	s := Status{Now: r.Now()}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		risks, err := r.quotaRisks(ctx, candidates)
		if errors.Is(err, model.ErrUnavailable) {
			s.CountersUnknown = true
			return nil
		}
		s.Quotas = slices.DeleteFunc(risks, func(risk QuotaRisk) bool { return risk.isSuspended })
		return err
	})
	group.Go(func() (err error) { s.Balances, err = r.lowBalances(ctx, candidates.balances); return err })
	group.Go(func() (err error) { s.Instances, s.ChecksPerSecond, err = r.instancesWithRate(ctx); return err })
	group.Go(func() error {
		requests, err := r.DB.Requests(ctx, 0, model.ListParams{Limit: maxShownRequests})
		s.PendingRequests = slices.DeleteFunc(requests, func(request model.Request) bool { return request.Status != model.Pending })
		return err
	})
	group.Go(func() error {
		tokens, err := r.DB.Tokens(ctx, model.ListParams{})
		s.ExpiringTokens = slices.DeleteFunc(tokens, func(token model.Token) bool {
			return token.ExpiresAt.Sub(token.CreatedAt) < day || token.ExpiresAt.Sub(s.Now).Abs() > 7*day
		})
		return err
	})
	if actor.MayAdminister() == nil {
		group.Go(func() error {
			webhooks, err := r.DB.Webhooks(ctx, model.ListParams{})
			s.FailingWebhooks = slices.DeleteFunc(webhooks, func(webhook model.WebhookSummary) bool { return !webhook.IsFailing() })
			return err
		})
		group.Go(func() error { return r.addMailStatus(ctx, &s) })
	}
	s.Health = r.Health(ctx)
	err = group.Wait()
	return s, err
}

func (r *Report) addMailStatus(ctx context.Context, s *Status) error {
	hasSignUpPlan := r.Catalog.HasSignUpPlan()
	if !r.SendsMail {
		s.SignUpLacksMail = hasSignUpPlan
		return nil
	}
	latest, err := r.DB.LatestMailAttempt(ctx)
	if latest != nil {
		s.MailError = latest.Error
	}
	if err != nil || !hasSignUpPlan {
		return err
	}
	settings, err := r.DB.PortalSettings(ctx)
	s.SignUpLacksSettings = settings.APIURL == "" || settings.ProductName == ""
	return err
}

// lowBalances returns those of the accounts whose live balance is low or used up, in the same order.
func (r *Report) lowBalances(ctx context.Context, accountIDs []int64) (low []LowBalance, _ error) {
	var accounts []*model.Account
	for _, id := range accountIDs {
		if found, exists := r.Catalog.ByScope(model.Scope{AccountID: id}); exists && found.Plan().Prepaid && !found.Account().Suspended {
			accounts = append(accounts, found.Account())
		}
	}
	if len(accounts) == 0 {
		return nil, nil
	}
	refused, err := r.DB.RefusedByBalance(ctx, accountIDs)
	if err != nil {
		return nil, err
	}
	balances, err := r.Checkpoints.Balances(ctx, accounts)
	for i, balance := range balances {
		if isLowBalance(&balance) {
			low = append(low, LowBalance{Account: accounts[i].Name, Balance: balance, HasRefused: slices.Contains(refused, accounts[i].ID)})
		}
	}
	return low, err
}

// SetupProgress reports how far the installation is on the way to its first check.
func (r *Report) SetupProgress(ctx context.Context, actor model.Actor) (model.SetupProgress, error) {
	if err := actor.MayView(); err != nil {
		return model.SetupProgress{}, err
	}
	progress, err := r.DB.SetupProgress(ctx)
	_, progress.HasAnonymousPlan = r.Catalog.Anonymous()
	return progress, err
}
