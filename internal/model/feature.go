package model

// Feature is something that can be stored, and that an older instance would
// misread or ignore. A write cannot be the first to use one while such an instance
// runs, and once it is in use such an instance refuses to start.
type Feature struct {
	// Name is stored, so it never changes.
	Name string
	// Description completes "This change uses …".
	Description string
}

// Features lists all that this build understands.
var Features = []Feature{}

// Features returns those that the plan uses.
func (p *Plan) Features() (used []Feature) {
	return used
}

// Features returns those that the account uses.
func (a *Account) Features() (used []Feature) {
	return used
}

// Features returns those that the key uses.
func (k *Key) Features() (used []Feature) {
	return used
}
