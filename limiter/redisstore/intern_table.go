package redisstore

// internTable holds distinct values of a batch, encoded for the script in the order of their first use.
type internTable[Value comparable] struct {
	encoded []byte
	indexes map[Value]byte
	encode  func(encoded []byte, value Value) []byte
}

func newInternTable[Value comparable](encode func([]byte, Value) []byte) internTable[Value] {
	return internTable[Value]{indexes: map[Value]byte{}, encode: encode}
}

// emptied returns an empty table that takes over this one's memory.
func (t *internTable[Value]) emptied() internTable[Value] {
	clear(t.indexes)
	return internTable[Value]{encoded: t.encoded[:0], indexes: t.indexes, encode: t.encode}
}

func (t *internTable[Value]) len() int { return len(t.indexes) }

// intern adds a value unless the table has it, and returns its index in Lua, from 1.
func (t *internTable[Value]) intern(value Value) byte {
	index, known := t.indexes[value]
	if !known {
		index = byte(t.len() + 1)
		t.indexes[value] = index
		t.encoded = t.encode(t.encoded, value)
	}
	return index
}
