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

	"github.com/quotaline/quotaline/internal/route"
)

// maxLuaInteger bounds IDs and fingerprints, because Lua's numbers are doubles.
const maxLuaInteger = 1 << 53

// needsMetadata reports whether the check has a reservation or an idempotency key.
func (e *evaluation) needsMetadata(r *Request) bool {
	return !r.Peek && (r.Reserve || e.takesSlots || r.IdempotencyKey != "")
}

// addMetadata adds the request's reservation and idempotency record to op.
func (e *evaluation) addMetadata(op *operation, r *Request) {
	if r.Reserve || e.takesSlots {
		e.reservationID = cmp.Or(e.reservationID, 1+rand.Int64N(maxLuaInteger-1))
		op.addReservation(r, e.reservationID)
	}
	if r.IdempotencyKey != "" {
		name := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", r.Key, r.User, r.IdempotencyKey, r.appendIdentity(nil, byIP)))
		op.Metadata.IdempotencyRecord = op.addMetadataRecord(r, "%once:", name[:16])
		op.Metadata.Fingerprint = r.fingerprint(e.cost, e.spend)
	}
}

func (op *operation) addReservation(r *Request, id int64) {
	op.Metadata.ID = id
	op.Metadata.TTL = cmp.Or(r.TTL, DefaultTTL).Milliseconds()
	op.Metadata.ReservationRecord = op.addMetadataRecord(r, "%reservation:", binary.BigEndian.AppendUint64(nil, uint64(id)))
}

// addMetadataRecord adds a record under the check's hash tag, and returns 1 + its index.
func (op *operation) addMetadataRecord(r *Request, prefix string, name []byte) uint8 {
	per := PerKey
	if len(r.Plan.rules) > 0 {
		per = r.Plan.rules[0].Per // Every rule gives the same hash tag.
	}
	index := op.AddRecord()
	tag, _ := r.appendHashTag(op.Records[index], r.Plan, r.identity(per))
	op.Records[index] = hex.AppendEncode(append(tag, prefix...), name)
	return uint8(index) + 1
}

// fingerprint is equal for requests that would charge the same. Instances of different
// releases compare fingerprints in one store, so the hashed text must never change.
func (r *Request) fingerprint(cost, spend int64) int64 {
	parsed, _ := route.Parse(r.Route) // matchRules has already validated the route.
	text := fmt.Appendf(nil, "%q %d %t", parsed.String(), cost, r.Reserve)
	for _, unit := range slices.Sorted(maps.Keys(r.Units)) {
		if amount := r.Units[unit]; amount != 0 {
			text = fmt.Appendf(text, " %q %d", unit, amount)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Labels)) {
		if value := r.Labels[name]; value != "" {
			text = fmt.Appendf(text, " %q=%q", name, value)
		}
	}
	if spend != 0 { // A repeat at a new price would settle at one that was never charged.
		text = fmt.Appendf(text, " $%d", spend)
	}
	sum := sha256.Sum256(text)
	return int64(binary.BigEndian.Uint64(sum[:]) % maxLuaInteger)
}
