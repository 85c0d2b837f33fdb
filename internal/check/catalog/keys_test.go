package catalog

import (
	"reflect"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
)

var noon = time.Date(2026, 3, 10, 12, 0, 0, 123_000, time.UTC)

func TestAPlainKeyIsPackedAndUnpacksUnchanged(t *testing.T) {
	plain := model.Key{ID: 12, AccountID: 3, Name: "production", Hash: model.Hash{1}, Hint: "abcd", CreatedAt: noon, Revision: 7}
	assert.Equal(t, &plain, newKey(&plain).unpack())
	assert.Nil(t, newKey(&plain).full)
	assert.EqualValues(t, 80, unsafe.Sizeof(key{}))
}

func TestNoFieldOfAKeyIsLostInPacking(t *testing.T) {
	samples := map[reflect.Type]any{}
	for _, sample := range []any{int64(5), new(int64(5)), "text", noon, model.Hash{1}, []model.OldSecret{{ExpiresAt: noon}}, model.Labels{"a": "b"}, true, []string{"a"}} {
		samples[reflect.TypeOf(sample)] = sample
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[model.Key]()) {
		if field.Anonymous {
			continue
		}
		require.Contains(t, samples, field.Type, "add a sample for %s", field.Name)
		stored := model.Key{CreatedAt: noon.Add(time.Hour)}
		reflect.ValueOf(&stored).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(samples[field.Type]))
		assert.Equal(t, &stored, newKey(&stored).unpack(), field.Name)
	}
}

func TestHashesWithTheSamePrefixFindTheirOwnKeys(t *testing.T) {
	first, second := newKey(&model.Key{ID: 1, Hash: model.Hash{31: 1}}), newKey(&model.Key{ID: 2, Hash: model.Hash{31: 2}})
	x := newKeyIndex(0)
	x.put([]*key{first, second})
	assert.Same(t, first, x.byHash(first.hash, noon))
	assert.Same(t, second, x.byHash(second.hash, noon))
	assert.Nil(t, x.byHash(model.Hash{31: 3}, noon))

	x.remove(first.id())
	assert.Nil(t, x.byHash(first.hash, noon))
	assert.Same(t, second, x.byHash(second.hash, noon))
}
