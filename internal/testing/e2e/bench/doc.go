// Package bench measures the real binary over loopback HTTP against two baselines: a gin route that
// returns a constant, and gin with one redis_rate call per window. The servers are measured
// alternately, so that drift in the machine's speed affects them all equally.
//
// Each benchmark is a row of docs/running/performance.md, and prints its own figures. It fails on a wrong
// or degraded answer, but never for being slow.
package bench
