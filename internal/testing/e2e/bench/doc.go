// Package bench measures the real binary over loopback HTTP, beside a gin route
// that returns a constant and gin with one redis_rate call per window. The
// servers take turns, so that a machine's drift falls on all of them alike.
//
// Each benchmark is a row of docs/performance.md, and prints its own figures.
// It fails on a wrong or degraded answer, but never for being slow.
package bench
