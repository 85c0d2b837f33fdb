package model

// ListParams selects part of a list.
type ListParams struct {
	Filter
	Search string // Every word must occur in a name, ignoring case.
	Sort   string // An unknown order selects the list's default order.
	// Reverse turns the order around, in the lists of accounts and keys.
	Reverse bool
	Offset  int
	Limit   int // 0 means no limit.
}

// Filter selects the rows that belong to the named plan, account or key. Names must match exactly,
// ignoring case, and an empty name matches all rows. Each list documents which fields it uses.
type Filter struct {
	Plan    string
	Account string
	Key     string // The form is account/key.
	// ExternalID is compared exactly, case included.
	ExternalID string
}
