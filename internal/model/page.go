package model

// Page selects part of a list.
type Page struct {
	Filter
	Search string // words that are each a part of a name, in any case
	Sort   string // one of the list's orders; anything else is its usual one
	Offset int
	Limit  int // 0 for all
}

// Filter keeps the rows that belong to the things with exactly these names, in any
// case. An empty name keeps all. Each list says which of the fields it reads.
type Filter struct {
	Plan    string
	Account string
	Key     string // account/key
}
