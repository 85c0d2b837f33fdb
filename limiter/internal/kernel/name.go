package kernel

import "encoding/hex"

// AppendEscaped keeps a caller's braces from moving or forging the hash tag in a
// record's name.
func AppendEscaped(name []byte, text string) []byte {
	for i := range len(text) {
		if char := text[i]; char == '{' || char == '}' || char == '%' {
			name = hex.AppendEncode(append(name, '%'), []byte{char})
		} else {
			name = append(name, char)
		}
	}
	return name
}
