package limiter

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/route"
	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// exactInLua bounds ids and fingerprints, since Lua's numbers are doubles.
const exactInLua = 1 << 53

// hasTerms reports whether the store must remember more of the check than its charge.
func (d *Decision) hasTerms(r *Request) bool {
	return !r.Peek && (r.Reserve || d.takesSlots || r.IdempotencyKey != "")
}

// addTerms puts the request's reservation and idempotency key into a part.
func (d *Decision) addTerms(p *part, r *Request) {
	if r.Reserve || d.takesSlots {
		p.addReservation(r, 1+rand.Int64N(exactInLua-1))
	}
	if r.IdempotencyKey != "" {
		name := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", r.Key, r.User, r.IdempotencyKey, r.appendIdentity(nil, byIP)))
		p.Terms.Once, p.Terms.Fingerprint = p.addMemo(r, "%once:", name[:16]), r.fingerprint(d.Cost)
	}
}

func (p *part) addReservation(r *Request, id int64) {
	p.Terms.ID, p.Terms.TTL = id, cmp.Or(r.TTL, DefaultTTL).Milliseconds()
	p.Terms.Reservation = p.addMemo(r, "%reservation:", reservationName(id))
}

// addMemo adds a record under the check's hash tag, and returns 1 + its index.
func (p *part) addMemo(r *Request, kind string, name []byte) uint8 {
	per := PerKey
	if len(r.Plan.rules) > 0 {
		per = r.Plan.rules[0].Per // every rule gives the same tag
	}
	index := p.AddRecord()
	tag, _ := r.appendTag(p.Records[index], r.Plan, r.identity(per))
	p.Records[index] = hex.AppendEncode(append(tag, kind...), name)
	return uint8(index) + 1
}

func reservationName(id int64) []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(id))
}

// fingerprint is the same for requests that mean the same.
func (r *Request) fingerprint(cost int64) int64 {
	meant, _ := route.Parse(r.Route) // match has parsed it
	text := fmt.Appendf(nil, "%q %d %t", meant, cost, r.Reserve)
	for _, unit := range slices.Sorted(maps.Keys(r.Units)) {
		if amount := r.Units[unit]; amount != 0 {
			text = fmt.Appendf(text, " %q %d", unit, amount)
		}
	}
	sum := sha256.Sum256(text)
	return int64(binary.BigEndian.Uint64(sum[:]) % exactInLua)
}

// readTerms completes the decision with what the store said of the terms.
func (d *Decision) readTerms(p *part, r *Request) error {
	if p.Verdict == kernel.Conflict {
		return fieldError("idempotency_key", "was used within five minutes for a check with another route, cost, units or reserve")
	}
	if terms := &p.Terms; d.Allowed && terms.ID != 0 {
		d.Reservation = &Reservation{
			Plan: r.Plan, Subject: r.Subject, Calendar: r.Calendar,
			ID: terms.ID, At: time.UnixMilli(terms.At), Expires: time.UnixMilli(terms.Expires), Local: d.Failure != nil,
		}
	}
	return nil
}
