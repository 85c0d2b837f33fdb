package kernel

// A fixed window has two totals that only grow: what was refunded, which is
// Extra, and what was charged, which is Used + Extra. Of two copies of a quota,
// the larger of each total is therefore the later.

// maxRefunded fits the six bytes that Redis keeps of it.
const maxRefunded = 1 << 47

func (s State) refunded(amount int64) State {
	s.Used, s.Extra = s.Used-amount, min(s.Extra+amount, maxRefunded)
	return s
}

// Merged combines an advanced quota with a saved copy of it. Their periods end
// apart only if the calendar has changed. If just one of them has something spent,
// the other's period was left early; otherwise the one that has seen more is the
// one that was running.
func Merged(s, saved State) State {
	if s.Stamp != saved.Stamp && (s.Used == 0) != (saved.Used == 0) {
		if s.Used == 0 {
			s = saved
		}
		s.Expires = s.Stamp
		return s
	}
	charged := s.Used + s.Extra
	if saved.Used+saved.Extra > charged {
		charged, s.Stamp = saved.Used+saved.Extra, saved.Stamp
	}
	s.Expires, s.Extra = s.Stamp, max(s.Extra, saved.Extra)
	s.Used = charged - s.Extra
	return s
}
