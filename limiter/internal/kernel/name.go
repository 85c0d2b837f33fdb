package kernel

import "encoding/hex"

// AppendEscaped keeps a caller's braces from moving or forging the hash tag in a
// record's name.
func AppendEscaped(name []byte, text string) []byte {
	start := 0
	for i := range len(text) {
		if char := text[i]; char == '{' || char == '}' || char == '%' {
			name, start = hex.AppendEncode(append(append(name, text[start:i]...), '%'), []byte{char}), i+1
		}
	}
	return append(name, text[start:]...)
}
