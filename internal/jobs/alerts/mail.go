package alerts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/email"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// maxEventsPerDay caps the mail about events that one address gets in 24 hours.
const maxEventsPerDay = 50

// Mailer is what a [Sender] needs to send mail.
type Mailer struct {
	Transport        email.Transport
	Write            func(context.Context, model.MailContent) (email.Message, error)
	UnsubscribeToken func(accountID int64, email string) string
}

// mailNext attempts a queue's next message. If stopping ends, the attempt gets as long to finish as a webhook's.
func (s *Sender) mailNext(stopping context.Context, queue postgres.MailQueue) (found bool, _ error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(stopping), email.Timeout+responseTimeout)
	defer cancel()
	sendCtx, abort := context.WithCancel(ctx)
	defer abort()
	defer context.AfterFunc(stopping, func() { time.AfterFunc(responseTimeout, abort) })()

	claim, err := s.DB.ClaimMail(sendCtx, queue, s.Now(), claimLease)
	if claim == nil || err != nil {
		return false, err
	}
	content, skipReason, err := s.gatherContent(sendCtx, claim)
	if err != nil {
		return true, err
	}
	if skipReason != "" {
		return true, s.DB.SkipMail(ctx, claim, skipReason)
	}
	message, err := s.Mailer.Write(ctx, content)
	if err != nil {
		return true, err
	}
	attempt := model.Attempt{At: content.Now.UTC().Truncate(time.Second)}
	if err = s.Mailer.Transport.Send(sendCtx, message); err != nil {
		attempt.Error = model.Shorten(err.Error(), model.MaxMessageBytes)
	}
	recipientUnknown := errors.Is(err, email.ErrRecipientUnknown)
	recordAttempt(&claim.DeliveryState, attempt, recipientUnknown || claim.Kind == model.TestMail)
	return true, s.DB.SaveMailAttempt(ctx, claim, recipientUnknown)
}

// gatherContent returns what a message is written from, or else why it should no longer be sent.
func (s *Sender) gatherContent(ctx context.Context, claim *postgres.MailClaim) (content model.MailContent, skipReason string, err error) {
	content = model.MailContent{Mail: claim.Mail, Now: s.Now()}
	if content.Settings, err = s.DB.PortalSettings(ctx); err != nil {
		return content, "", err
	}
	accounts, err := s.DB.AccountsWithIDs(ctx, []int64{claim.AccountID})
	if err != nil {
		return content, "", err
	}
	if len(accounts) > 0 {
		content.Owner = &accounts[0]
	}
	switch {
	case claim.Kind == model.EventMail:
		content.UnsubscribeToken = s.Mailer.UnsubscribeToken(claim.AccountID, claim.To)
		skipReason = whyNotAlert(claim, content.Owner)
	case claim.Kind.HasLink():
		content.Link, err = s.DB.LinkToMail(ctx, claim, content.Now)
		if errors.Is(err, model.ErrLinkInvalid) {
			return content, "its link had expired, or been used or replaced", nil
		}
	}
	return content, skipReason, err
}

// whyNotAlert returns "" if the recipient should hear of the event.
func whyNotAlert(claim *postgres.MailClaim, account *model.Account) string {
	switch {
	case account == nil || !slices.Contains(account.Emails, claim.To):
		return "the address has left the account"
	case claim.Unsubscribed:
		return "the address has unsubscribed"
	case claim.EventsInLastDay >= maxEventsPerDay:
		return fmt.Sprintf("the address has had %d alerts in the last 24 hours", maxEventsPerDay)
	}
	return ""
}
