package redisstore

// keyList holds distinct keys of a batch, in the order of their first use.
type keyList struct {
	names   []string
	indexes map[string]byte
}

func newKeyList() keyList { return keyList{indexes: map[string]byte{}} }

// emptied returns an empty list that takes over this one's memory.
func (l *keyList) emptied() keyList {
	clear(l.indexes)
	return keyList{names: l.names[:0], indexes: l.indexes}
}

// intern adds a key unless the list has it, and returns its index in Lua, from 1.
func (l *keyList) intern(name []byte) byte {
	index, known := l.indexes[string(name)]
	if !known {
		key := string(name)
		l.names = append(l.names, key)
		index = byte(len(l.names))
		l.indexes[key] = index
	}
	return index
}
