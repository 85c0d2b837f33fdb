package catalog

import (
	"encoding/binary"
	"strings"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// key packs a [model.Key] into a third of the memory, because there may be millions of keys.
type key struct {
	accountID, revision int64
	createdAt           int64 // in Unix microseconds, as Postgres has it
	hash                model.Hash
	// text holds the decimal id, the name and the hint, separated by spaces. Using one string keeps
	// the struct in Go's size class of 80 bytes.
	text string
	full *fullKey
}

// fullKey holds all fields of the few keys that have more than a name and a secret.
type fullKey struct {
	model.Key
	matcher model.RestrictionMatcher
	cached  atomic.Pointer[cachedPlan]
}

func newKey(stored *model.Key) *key {
	k := &key{
		accountID: stored.AccountID, revision: stored.Revision, createdAt: stored.CreatedAt.UnixMicro(), hash: stored.Hash,
		text: model.LimiterName(stored.ID) + " " + stored.Name + " " + stored.Hint,
	}
	if needsFullKey(stored) {
		k.full = &fullKey{Key: *stored, matcher: stored.Matcher()}
	}
	return k
}

// needsFullKey reports whether a key sets any field that the packed form lacks.
func needsFullKey(k *model.Key) bool {
	return k.Budget != nil || k.SpendBudget != nil || k.Labels != nil || !k.ExpiresAt.IsZero() || !k.RevokedAt.IsZero() ||
		k.FormerHash != model.Hash{} || !k.OverlapEndsAt.IsZero() || k.OlderSecrets != nil ||
		k.Paused || k.Routes != nil || k.Networks != nil || k.Origins != nil
}

func (k *key) parts() (idText, name, hint string) {
	idText, rest, _ := strings.Cut(k.text, " ")
	name, hint, _ = strings.Cut(rest, " ")
	return idText, name, hint
}

func (k *key) idText() string {
	idText, _, _ := k.parts()
	return idText
}

func (k *key) id() int64 {
	return model.IDOfLimiterName(k.idText())
}

func (k *key) unpack() *model.Key {
	if k.full != nil {
		return &k.full.Key
	}
	_, name, hint := k.parts()
	return &model.Key{
		ID: k.id(), AccountID: k.accountID, Name: name, Hash: k.hash, Hint: hint,
		CreatedAt: time.UnixMicro(k.createdAt).UTC(), Revision: k.revision,
	}
}

// ifBudgeted returns the key if it has a budget, and otherwise nil.
func (k *key) ifBudgeted() *model.Key {
	if k == nil || k.full == nil || (k.full.Budget == nil && k.full.SpendBudget == nil) {
		return nil
	}
	return &k.full.Key
}

func (k *key) labels() model.Labels {
	if k == nil || k.full == nil {
		return nil
	}
	return k.full.Labels
}

func (k *key) oldSecrets() []model.OldSecret {
	if k.full == nil {
		return nil
	}
	return k.full.OldSecrets()
}

const pageSize = 128

// keyIndex finds keys by id and by hash.
type keyIndex struct {
	// pages is indexed by id. Ids come from one sequence, which has gaps only after a restore, so the
	// pages are mostly full and take a quarter of the memory of a map with an entry for each key.
	pages map[int64]*[pageSize]*key
	// byPrefix is indexed by a hash's first 8 bytes, which are nearly always unique. others holds
	// the hashes whose prefix collides, and the hashes of old secrets.
	byPrefix map[uint64]*key
	others   map[model.Hash]*key
	labels   keyLabels
}

func newKeyIndex(keys int) keyIndex {
	return keyIndex{pages: map[int64]*[pageSize]*key{}, byPrefix: make(map[uint64]*key, keys), others: map[model.Hash]*key{}, labels: keyLabels{}}
}

func prefixOf(hash model.Hash) uint64 {
	return binary.LittleEndian.Uint64(hash[:])
}

func (x *keyIndex) byID(id int64) *key {
	if page := x.pages[id/pageSize]; page != nil {
		return page[id%pageSize]
	}
	return nil
}

// byHash returns the key that currently accepts the secret with that hash, or nil.
func (x *keyIndex) byHash(hash model.Hash, now time.Time) *key {
	k := x.byPrefix[prefixOf(hash)]
	if k == nil || k.hash != hash {
		k = x.others[hash]
	}
	if k != nil && k.full != nil && !k.full.Accepts(hash, now) {
		return nil
	}
	return k
}

// put removes before it adds, because a hash may have moved from one key to another.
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
		x.labels.count(k, 1)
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
	k := x.byID(id)
	if k == nil {
		return
	}
	x.pages[id/pageSize][id%pageSize] = nil
	x.labels.count(k, -1)
	if prefix := prefixOf(k.hash); x.byPrefix[prefix] == k {
		delete(x.byPrefix, prefix)
	}
	delete(x.others, k.hash)
	for _, old := range k.oldSecrets() {
		delete(x.others, old.Hash)
	}
}
