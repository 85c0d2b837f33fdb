package console

import (
	"context"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (h *Handler) loadKey(ctx context.Context, c *gin.Context, frame consoleui.Frame) (liveView, error) {
	subject, err := h.Report.Subject(ctx, frame.Actor, model.KeyName{Account: c.Param("account"), Key: c.Param("key")})
	if err != nil {
		return nil, err
	}
	activity, err := h.Report.Activity(ctx, subject, ui.RangeOf(frame.URL).Length)
	return consoleui.Key{Frame: frame, Activity: activity, Status: subject.Key().Status(h.Report.Now())}, err
}
