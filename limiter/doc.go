// Package limiter decides whether a request may go ahead.
//
// A [Plan] is a list of rules. A [Limiter] checks a [Request] against every
// rule that matches it in one atomic step: either all of them are charged or
// none is. Counters live in a [Store]: package memstore for one process, or
// package redisstore for any number. Neither Postgres nor a Quotaline server
// is needed.
//
// A refusal is a [Decision], not an error, and so is a failing store: each
// rule says whether to admit or refuse without it.
//
// A rule can trade exactness for the round trip: see [Consistency].
//
// Work that holds a concurrency slot, or whose cost is known only afterwards,
// gets a [Reservation] and ends with [Limiter.Settle].
//
// Packages httplimit and ginlimit put a limiter in front of handlers, and
// package client paces outgoing requests.
//
// Time is counted in whole milliseconds, by the store's clock.
package limiter
