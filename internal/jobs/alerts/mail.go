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

// Failures counts the attempts that failed for another cause than their recipient's address.
func (m *Mailer) Failures() int64 {
	return m.failures.Load()
}

// mailNext attempts a queue's next message. If stopping ends, the attempt gets as long to finish as a webhook's.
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
	s.noteMailServer(attempt)
	// Only a test does this, or a server that accepts a few messages at a time would use up the others' attempts.
	if claim.Kind == model.TestMail && claim.Status == model.Delivered {
		return true, s.DB.HastenMail(ctx, s.Now(), claimLease)
	}
	return true, nil
}

// noteMailServer counts a failure, and logs the first of consecutive ones.
func (s *Sender) noteMailServer(attempt model.Attempt) {
	failed := attempt.Error != ""
	if wasFailing := s.Mailer.isFailing.Swap(failed); failed && !wasFailing {
		s.Log.Error("cannot send mail", "cause", attempt.Error)
	}
	if failed {
		s.Mailer.failures.Add(1)
	}
}
