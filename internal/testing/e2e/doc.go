// Package e2e tests and measures the real binary from outside. It is a module of
// its own, so that what it needs stays out of the library's go.mod.
//
// Run its tests with -count=1: the test cache cannot see the sources of the
// binary that they build.
package e2e
