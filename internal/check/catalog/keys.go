package catalog

import (
	"encoding/binary"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// key is a [model.Key] in a third of the memory, since there may be millions.
type key struct {
	accountID, revision int64
	createdAt           int64 // in Unix microseconds, as Postgres has it
	hash                model.Hash
	// text is the id's digits, the name and the hint, parted by spaces. That keeps
	// the struct in Go's size class of 80 bytes.
	text string
	rare *rareKey
}

// rareKey is the whole of a key that has a budget, an end or an old secret.
type rareKey struct {
	model.Key
	tailored atomic.Pointer[tailoredPlan]
}

func newKey(stored *model.Key) *key {
	k := &key{
		accountID: stored.AccountID, revision: stored.Revision, createdAt: stored.CreatedAt.UnixMicro(), hash: stored.Hash,
		text: strconv.FormatInt(stored.ID, 10) + " " + stored.Name + " " + stored.Hint,
	}
	if isRare(stored) {
		k.rare = &rareKey{Key: *stored}
	}
	return k
}

// isRare reports whether a key has any field that the packed form lacks.
func isRare(k *model.Key) bool {
	return k.Budget != nil || !k.ExpiresAt.IsZero() || !k.RevokedAt.IsZero() ||
		k.FormerHash != model.Hash{} || !k.OverlapEndsAt.IsZero() || k.OlderSecrets != nil
}

func (k *key) parts() (digits, name, hint string) {
	digits, rest, _ := strings.Cut(k.text, " ")
	name, hint, _ = strings.Cut(rest, " ")
	return digits, name, hint
}

func (k *key) digits() string {
	digits, _, _ := k.parts()
	return digits
}

func (k *key) id() int64 {
	id, _ := strconv.ParseInt(k.digits(), 10, 64) // newKey wrote them
	return id
}

func (k *key) name() string {
	_, name, _ := k.parts()
	return name
}

func (k *key) common() model.Key {
	_, name, hint := k.parts()
	return model.Key{
		ID: k.id(), AccountID: k.accountID, Name: name, Hash: k.hash, Hint: hint,
		CreatedAt: time.UnixMicro(k.createdAt).UTC(), Revision: k.revision,
	}
}

func (k *key) whole() *model.Key {
	if k.rare != nil {
		return &k.rare.Key
	}
	return new(k.common())
}

func (k *key) budget() *int64 {
	if k == nil || k.rare == nil {
		return nil
	}
	return k.rare.Budget
}

func (k *key) oldSecrets() []model.OldSecret {
	if k.rare == nil {
		return nil
	}
	return k.rare.OldSecrets()
}

const pageSize = 128

// keyIndex finds keys by id and by hash.
type keyIndex struct {
	// Ids come from one sequence, which jumps only after a restore. So pages of them
	// are mostly full, and take a quarter of the memory of a map of each.
	pages map[int64]*[pageSize]*key
	// A hash's first bytes nearly always tell it apart. The others are those that
	// clash, and old secrets.
	byPrefix map[uint64]*key
	others   map[model.Hash]*key
}

func newKeyIndex(keys int) keyIndex {
	return keyIndex{pages: map[int64]*[pageSize]*key{}, byPrefix: make(map[uint64]*key, keys), others: map[model.Hash]*key{}}
}

func prefixOf(hash model.Hash) uint64 {
	return binary.LittleEndian.Uint64(hash[:])
}

func (x *keyIndex) withID(id int64) *key {
	if page := x.pages[id/pageSize]; page != nil {
		return page[id%pageSize]
	}
	return nil
}

// openedBy returns the key that the secret with that hash opens, if any.
func (x *keyIndex) openedBy(hash model.Hash, now time.Time) *key {
	k := x.byPrefix[prefixOf(hash)]
	if k == nil || k.hash != hash {
		k = x.others[hash]
	}
	if k != nil && k.rare != nil && !k.rare.Accepts(hash, now) {
		return nil
	}
	return k
}

// put removes before it adds, since hashes may have changed hands.
func (x *keyIndex) put(keys []*key) {
	for _, k := range keys {
		x.remove(k.id())
	}
	for _, k := range keys {
		id := k.id()
		if x.pages[id/pageSize] == nil {
			x.pages[id/pageSize] = new([pageSize]*key)
		}
		x.pages[id/pageSize][id%pageSize] = k
		if prefix := prefixOf(k.hash); x.byPrefix[prefix] == nil {
			x.byPrefix[prefix] = k
		} else {
			x.others[k.hash] = k
		}
		for _, old := range k.oldSecrets() {
			x.others[old.Hash] = k
		}
	}
}

func (x *keyIndex) remove(id int64) {
	k := x.withID(id)
	if k == nil {
		return
	}
	x.pages[id/pageSize][id%pageSize] = nil
	if prefix := prefixOf(k.hash); x.byPrefix[prefix] == k {
		delete(x.byPrefix, prefix)
	}
	delete(x.others, k.hash)
	for _, old := range k.oldSecrets() {
		delete(x.others, old.Hash)
	}
}
