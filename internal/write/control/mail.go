package control

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// TestMail queues a message that is tried once, and returns it. The result appears in the log of mail.
func (c *Control) TestMail(ctx context.Context, actor model.Actor, to string) (model.Mail, error) {
	if err := actor.MayAdminister(); err != nil {
		return model.Mail{}, err
	}
	if !c.SendsMail {
		return model.Mail{}, model.ErrMailOff
	}
	if err := model.CleanAccountEmail(&to); err != nil {
		return model.Mail{}, model.Invalid("to", err.Error())
	}
	var test model.Mail
	err := c.DB.Transaction(ctx, func(q postgres.Queries) (err error) {
		test, err = q.QueueTestMail(ctx, to, c.Now())
		return err
	})
	return test, err
}
