package alerts

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	// maxAlertsPerDay is for each address.
	maxAlertsPerDay = 50
	// maxSignInsPerHour is for the installation.
	maxSignInsPerHour = 10_000
)

// prepareMail returns what a claimed message is written from. If the message should not be sent, it takes
// it out of the queue instead.
func (s *Sender) prepareMail(ctx context.Context, claim *postgres.MailClaim) (content model.MailContent, isWanted bool, err error) {
	content = model.MailContent{Mail: claim.Mail, Now: s.Now()}
	accounts, err := s.accountsOfMail(ctx, claim)
	switch {
	case err != nil:
		return content, false, err
	case len(accounts) == 0 && claim.Kind == model.SignInMail:
		return content, false, s.DB.DiscardUnknownSignIns(ctx)
	case len(accounts) > 0 && claim.Kind == model.SignUpMail: // Its link will sign in.
		content.Kind = model.SignInMail
	case len(accounts) > 0 && claim.Kind == model.EventMail:
		content.Owner, content.UnsubscribeToken = &accounts[0], s.Mailer.UnsubscribeToken(claim.AccountID, claim.To)
	}

	reason, err := s.reasonToSkip(ctx, claim, content.Owner)
	if reason == "" && err == nil && claim.Kind.HasLink() {
		content.Link, err = s.DB.LinkToMail(ctx, claim, content.Now)
	}
	switch {
	case errors.Is(err, model.ErrLinkInvalid):
		return content, false, s.DB.SkipMail(ctx, claim, "its link had expired, or been used or replaced")
	case err != nil:
		return content, false, err
	case reason != "":
		return content, false, s.DB.SkipMail(ctx, claim, reason)
	}
	content.Settings, err = s.DB.PortalSettings(ctx)
	return content, true, err
}

// accountsOfMail returns the account that a message is about or, if it has none, those of its recipient.
func (s *Sender) accountsOfMail(ctx context.Context, claim *postgres.MailClaim) ([]model.Account, error) {
	if claim.AccountID != 0 {
		return s.DB.AccountsWithIDs(ctx, []int64{claim.AccountID})
	}
	return s.DB.AccountsWithEmail(ctx, claim.To)
}

// reasonToSkip returns "" for a message that its recipient should still get, and that no cap forbids.
func (s *Sender) reasonToSkip(ctx context.Context, claim *postgres.MailClaim, owner *model.Account) (string, error) {
	capped := func(to string, limit int64, window time.Duration, reason string) (string, error) {
		sent, err := s.DB.CountSentMail(ctx, claim.Kind, to, s.Now().Add(-window))
		if sent < limit {
			return "", err
		}
		return model.FormatAmount(limit) + " " + reason, err
	}
	switch {
	case claim.Kind == model.SignInMail:
		return capped("", maxSignInsPerHour, time.Hour, "links to sign in had been sent in the last hour")
	case claim.Kind != model.EventMail:
		return "", nil
	case owner == nil || !slices.Contains(owner.Emails, claim.To):
		return "the address has left the account", nil
	case claim.Unsubscribed:
		return "the address has unsubscribed", nil
	}
	return capped(claim.To, maxAlertsPerDay, 24*time.Hour, "alerts had been sent to the address in the last 24 hours")
}
