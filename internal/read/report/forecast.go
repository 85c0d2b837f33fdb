package report

import (
	"time"
)

// Forecast projects a quota's usage from the average rate so far in its period.
type Forecast struct {
	ResetsAt  time.Time
	Used      int64     // the projected usage at ResetsAt, ignoring the limit
	RunsOutAt time.Time // zero if the quota lasts until ResetsAt
	OverageAt time.Time // zero unless the included amount runs out between now and ResetsAt
}

// Forecast projects a quota's usage. It returns false early in a period, when the rate is unreliable.
func (m Meter) Forecast(now time.Time) (f Forecast, known bool) {
	s := m.Standing
	if s == nil || !m.Rule.IsQuota() || s.Used == 0 || s.Remaining == 0 {
		return f, false
	}
	left := time.Duration(s.ResetAfter) * time.Millisecond
	elapsed := s.Window - left
	if elapsed < s.Window/50 {
		return f, false
	}
	perSecond := float64(s.Used) / elapsed.Seconds()
	reaches := func(amount int64) time.Time {
		if seconds := float64(amount-s.Used) / perSecond; seconds > 0 && seconds < left.Seconds() {
			return now.Add(time.Duration(seconds * float64(time.Second)))
		}
		return time.Time{}
	}
	f = Forecast{ResetsAt: now.Add(left), Used: s.Used + int64(perSecond*left.Seconds())}
	if !m.Rule.IsUncapped() {
		f.RunsOutAt = reaches(s.Limit)
	}
	if m.Rule.Included != nil {
		f.OverageAt = reaches(*m.Rule.Included)
	}
	return f, true
}
