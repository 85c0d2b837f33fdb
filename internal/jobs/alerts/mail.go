package alerts

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/email"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// Mailer is what a [Sender] needs to send mail.
type Mailer struct {
	Transport        email.Transport
	Write            func(context.Context, model.MailContent) (email.Message, error)
	UnsubscribeToken func(accountID int64, email string) string

	failures  atomic.Int64
	isFailing atomic.Bool
}

// Failures counts the failed attempts to send mail, except those that failed because of the recipient's address.
func (m *Mailer) Failures() int64 {
	return m.failures.Load()
}

// mailNext tries to send a queue's next message. Once stopping is cancelled, an attempt in progress gets
// responseTimeout to finish.
func (s *Sender) mailNext(stopping context.Context, queue postgres.MailQueue) (found bool, _ error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(stopping), email.Timeout+responseTimeout)
	defer cancel()
	sendCtx, abort := context.WithCancel(ctx)
	defer abort()
	unregister := context.AfterFunc(stopping, func() { time.AfterFunc(responseTimeout, abort) })
	defer unregister()

	claim, err := s.DB.ClaimMail(sendCtx, queue, s.Now(), claimLease)
	if claim == nil || err != nil {
		return false, err
	}
	content, shouldSend, err := s.prepareMail(sendCtx, claim)
	if err != nil || !shouldSend {
		return true, err
	}
	message, err := s.Mailer.Write(ctx, content)
	if err != nil {
		return true, err
	}
	attempt := model.Attempt{At: content.Now.UTC().Truncate(time.Second)}
	if err = s.Mailer.Transport.Send(sendCtx, message); err != nil {
		attempt.Error = model.Shorten(err.Error(), model.MaxMessageBytes)
	}
	rejection, recipientAtFault := errors.AsType[*email.RecipientError](err)
	isLast := claim.Kind == model.TestMail || (recipientAtFault && rejection.IsPermanent)
	recordAttempt(&claim.DeliveryState, attempt, isLast)
	if err := s.DB.SaveMailAttempt(ctx, claim, recipientAtFault); err != nil || recipientAtFault {
		return true, err
	}
	s.trackFailures(attempt)
	// A delivered test shows that the mail server works again, so waiting messages are retried now. Other messages must
	// not trigger this: a server that accepts only a few at a time would make the rest use up their attempts.
	if claim.Kind == model.TestMail && claim.Status == model.Delivered {
		return true, s.DB.RetryMailNow(ctx, s.Now(), claimLease)
	}
	return true, nil
}

// trackFailures counts a failed attempt, and logs only the first of consecutive failures.
func (s *Sender) trackFailures(attempt model.Attempt) {
	failed := attempt.Error != ""
	if wasFailing := s.Mailer.isFailing.Swap(failed); failed && !wasFailing {
		s.Log.Error("cannot send mail", "cause", attempt.Error)
	}
	if failed {
		s.Mailer.failures.Add(1)
	}
}
