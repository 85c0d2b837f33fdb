// Package limiter decides whether a request may go ahead.
//
// A [Plan] is a list of rules. A [Limiter] checks a [Request] against every
// rule that matches it in one atomic step: either all of them are charged or
// none is. Counters live in a [Store]: package memstore for one process, or
// package redisstore for any number. Neither Postgres nor a Quotaline server
// is needed.
//
// A refusal is a [Decision], not an error. A failing store also gives a decision,
// because each rule says whether to allow or refuse without the store.
//
// A rule can give up exactness to avoid the round trip: see [Consistency].
//
// Work that holds a concurrency slot, or whose cost is known only afterwards,
// gets a [Reservation] and ends with [Limiter.Settle].
//
// A request's labels, such as its model, select rules and split their counters: see [Rule].
// [Plan.WithPrices] turns its units into money, and [Plan.Prepaid] draws that from a [Balance].
//
// A [Meter] totals what an account was allowed in each period, for a bill.
//
// Packages httplimit and ginlimit put a limiter in front of handlers, and
// package client paces outgoing requests.
//
// Time is counted in whole milliseconds, by the store's clock.
//
// # The path of a check
//
// To read the source, start at [Limiter.CheckInto] in limiter.go, which
// [Limiter.Check] calls. It takes these steps:
//
//  1. matchRules (evaluation.go) finds the request's cost, its price and the rules that cover
//     it. It starts an evaluation, which is the working state of one check.
//  2. buildOperations (operation.go) turns each rule into a counter of one kernel.Op, and
//     names the record that stores the counter (subject.go). A record is one Redis value.
//  3. checkStore (limiter.go) repeats a recent refusal from memory, or else passes
//     the operation through checkStoreUncached and apply to the store's Apply method.
//  4. redisstore queues the operation (queue.go) for the shard that holds its records.
//     The shard (shard.go) sends all waiting operations in one pipeline (pipeline.go),
//     with a script call for each hash slot (batch.go).
//  5. The script (redisstore/lua/main.lua) reads the counters, and charges all or none
//     of them, and the meter (meter.go). It returns a verdict and each counter's state before the charge.
//  6. readStates (operation.go) turns each state into a [Standing], with the arithmetic
//     in internal/kernel. finish (limiter.go) then fills in the [Decision].
//
// A check leaves this path in two cases: local.go handles rules that are counted in
// memory, and failure.go handles a failing store. Both use package internal/local.
package limiter
