package kernel

import "context"

// Remote is what a store across a network does beside applying one operation.
type Remote interface {
	// ApplyAll applies each operation, in as few round trips as may be.
	ApplyAll(ctx context.Context, ops []*Op) []error
	// Down returns why an operation on a record is bound to fail, if it is.
	Down(record []byte) error
	// Whole asks which records are on a server that answers and needs no restoring.
	Whole(ctx context.Context) func(record []byte) bool
}
