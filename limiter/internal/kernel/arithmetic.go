package kernel

import "math/bits"

// maxQuotient caps the result of mulDiv low enough that adding to it cannot overflow.
const maxQuotient = 1 << 61

// mulDiv returns the quotient and remainder of a × b / c. It uses 128 bits, because
// a limit times a window can exceed 2^64. No argument may be negative.
func mulDiv(a, b, c int64) (quotient, remainder int64) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	if high >= uint64(c) {
		return maxQuotient, 0
	}
	q, r := bits.Div64(high, low, uint64(c))
	return int64(min(q, maxQuotient)), int64(r)
}

// ceilDiv returns ⌈a / b⌉ for any a and positive b.
func ceilDiv(a, b int64) int64 {
	if a <= 0 {
		return a / b
	}
	return (a-1)/b + 1
}
