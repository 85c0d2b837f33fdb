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
	// maxAlertsPerDay applies to each address.
	maxAlertsPerDay = 50
	// maxSignInsPerHour applies to the whole installation.
	maxSignInsPerHour = 10_000
)

// prepareMail reads the content of a claimed message. If the message should not be sent, prepareMail
// takes it out of the queue instead.
func (s *Sender) prepareMail(ctx context.Context, claim *postgres.MailClaim) (content model.MailContent, shouldSend bool, _ error) {
	content = model.MailContent{Mail: claim.Mail, Now: s.Now()}
	switch claim.Kind {
	case model.SignInMail, model.SignUpMail:
		accounts, err := s.DB.AccountsWithEmail(ctx, claim.To)
		if err != nil {
			return content, false, err
		}
		if len(accounts) > 0 {
			content.Kind = model.SignInMail // For a known address, a sign-up link signs in.
		} else if claim.Kind == model.SignInMail {
			return content, false, s.DB.DiscardUnknownSignIns(ctx)
		}
	case model.EventMail:
		accounts, err := s.DB.AccountsWithIDs(ctx, []int64{claim.AccountID})
		if err != nil {
			return content, false, err
		}
		if len(accounts) > 0 {
			content.Owner = &accounts[0]
			content.UnsubscribeToken = s.Mailer.UnsubscribeToken(claim.AccountID, claim.To)
		}
	default: // The other kinds do not depend on an account.
	}
	skipReason, err := s.reasonToSkip(ctx, claim, content.Owner)
	if err != nil {
		return content, false, err
	}
	if skipReason != "" {
		return content, false, s.DB.SkipMail(ctx, claim, skipReason)
	}
	if claim.Kind.HasLink() {
		content.Link, err = s.DB.LinkToMail(ctx, claim, content.Now)
		if errors.Is(err, model.ErrLinkInvalid) {
			return content, false, s.DB.SkipMail(ctx, claim, "its link had expired, or been used or replaced")
		} else if err != nil {
			return content, false, err
		}
	}
	content.Settings, err = s.DB.PortalSettings(ctx)
	return content, true, err
}

// reasonToSkip says why a message should not be sent, or returns "". The owner is the account of an event.
func (s *Sender) reasonToSkip(ctx context.Context, claim *postgres.MailClaim, owner *model.Account) (string, error) {
	switch {
	case claim.Kind == model.SignInMail:
		sent, err := s.DB.CountSentMail(ctx, claim.Kind, "", s.Now().Add(-time.Hour))
		if err != nil || sent < maxSignInsPerHour {
			return "", err
		}
		return model.FormatAmount(maxSignInsPerHour) + " links to sign in had been sent in the last hour", nil
	case claim.Kind != model.EventMail:
		return "", nil
	case owner == nil || !slices.Contains(owner.Emails, claim.To):
		return "the address has left the account", nil
	case claim.Unsubscribed:
		return "the address has unsubscribed", nil
	}
	sent, err := s.DB.CountSentMail(ctx, claim.Kind, claim.To, s.Now().Add(-24*time.Hour))
	if err != nil || sent < maxAlertsPerDay {
		return "", err
	}
	return model.FormatAmount(maxAlertsPerDay) + " alerts had been sent to the address in the last 24 hours", nil
}
