package route

import "strings"

// looksLikeID reports whether a segment of a path is probably a value, such as a number, a token or an
// email address, rather than a name that the API's author chose. It cannot recognise a value that is
// made of words, such as a user name.
func looksLikeID(segment string) bool {
	var whole tally
	for rest := segment; rest != ""; {
		word := leadingWord(rest)
		if word == "" {
			if isValueDelimiter(rest[0], len(rest) == len(segment)) {
				return true
			}
			rest = rest[1:]
			continue
		}
		t := tallyOf(word)
		if t.isIDWord() {
			return true
		}
		whole.add(t)
		rest = rest[len(word):]
	}
	return whole.isIDSegment() || startsWithNumber(segment)
}

// leadingWord returns the ASCII letters and digits at the start of the text.
func leadingWord(text string) string {
	end := 0
	for end < len(text) && (isLower(text[end]) || isUpper(text[end]) || isDigit(text[end])) {
		end++
	}
	return text[:end]
}

// isValueDelimiter reports whether a character marks an email address, padded base64, a quoted key or
// an escaped query. A leading "@" is a part of names such as "@me".
func isValueDelimiter(char byte, isFirst bool) bool {
	switch char {
	case '=', '&', '?', '#', '\'', '"':
		return true
	case '@':
		return !isFirst
	}
	return false
}

// startsWithNumber is true for "42", "-7", "42.json" and "42-a-title", but not for "2fa", "3-d-secure"
// or a version such as "2.0".
func startsWithNumber(segment string) bool {
	segment = strings.TrimPrefix(segment, "-")
	digits := 0
	for digits < len(segment) && isDigit(segment[digits]) {
		digits++
	}
	rest := segment[digits:]
	switch {
	case digits == 0 || leadingWord(rest) != "":
		return false
	case digits > 1 || rest == "":
		return true
	}
	isVersion := len(rest) == 2 && rest[0] == '.' && isDigit(rest[1])
	return !isVersion && rest[0] != '-'
}

// tally counts the features of a word, or of all words of a segment.
type tally struct {
	digits, letters   int
	upper, hexLetters int // both are among the letters
	// pairs counts the adjacent characters, and oddPairs those that are rare in names.
	pairs, oddPairs int
}

func tallyOf(word string) (t tally) {
	for i := range len(word) {
		char := word[i]
		if isDigit(char) {
			t.digits++
		} else {
			t.letters++
		}
		if isUpper(char) {
			t.upper++
		}
		if 'a' <= toLower(char) && toLower(char) <= 'f' {
			t.hexLetters++
		}
		if i > 0 && isOddPair(word, i) {
			t.oddPairs++
		}
	}
	t.pairs = len(word) - 1
	return t
}

func (t *tally) add(word tally) {
	t.digits += word.digits
	t.letters += word.letters
	t.upper += word.upper
	t.hexLetters += word.hexLetters
	t.pairs += word.pairs
	t.oddPairs += word.oddPairs
}

// isIDWord reports whether one word makes its segment an id, as in "order-12345" or "cus_NffrFeUfNV2Hib".
func (t *tally) isIDWord() bool {
	length := t.letters + t.digits
	switch {
	case t.letters == 0:
		return length >= 5 // Years and sizes, as in "sha-256", are shorter.
	case t.letters == t.hexLetters && (length >= 12 || (length >= 8 && t.digits > 0)):
		return true
	case t.letters == t.upper && t.digits > 0 && length >= 8: // such as "U012AB3CDE"
		return true
	case t.isOneCase():
		// Words of other languages have odd pairs too, so letters alone need more evidence.
		return t.isRandom(8)
	}
	return t.isRandom(5)
}

// isIDSegment reports whether words that prove nothing alone are an id together, as in "INV-2026-0001"
// or in base64url, which has dashes in random places.
func (t *tally) isIDSegment() bool {
	isMostlyDigits := t.digits >= 6 && t.digits > t.letters
	return isMostlyDigits || (!t.isOneCase() && t.isRandom(8))
}

// isOneCase reports whether there are only lower-case letters, or only upper-case ones.
func (t *tally) isOneCase() bool {
	return t.digits == 0 && (t.upper == 0 || t.upper == t.letters)
}

// isRandom relies on about two thirds of a random token's pairs being odd, and a tenth of a name's.
func (t *tally) isRandom(minOddPairs int) bool {
	return t.oddPairs >= minOddPairs && 3*t.oddPairs >= t.pairs
}

// isOddPair reports whether the character at i would be unusual after the one before it in a name.
func isOddPair(word string, i int) bool {
	before, char := word[i-1], word[i]
	switch {
	case isDigit(before):
		return !isDigit(char)
	case isDigit(char):
		return i > 1 // Names such as "v1" and "s3" are common.
	case isLower(before) && isUpper(char):
		startsCamelCaseWord := i+1 < len(word) && isLower(word[i+1]) && isCommonPair(char, word[i+1])
		return !startsCamelCaseWord
	}
	return !isCommonPair(before, char)
}

func isCommonPair(first, second byte) bool {
	return commonPairs[toLower(first)-'a']&(1<<(toLower(second)-'a')) != 0
}

// commonPairs has, for each letter, a bit for every letter that often follows it in English.
var commonPairs = func() (bits [26]uint32) {
	const followers = `
		a:bcdfgiklmnprstuvwxy b:aeilorsuy c:acehiklorstuy d:adeiorsuy e:abcdefgilmnopqrstvwxy f:aefilortuy
		g:aeghilnorsu h:aeiortuy i:abcdefglmnoprstvz j:eos k:aeisu l:adeilostuy m:abeimopsu n:acdefgiknostuvy
		o:abcdfgiklmnoprstuvw p:adehiloprstu q:u r:acdegikmnorstuvy s:acehikopstuy t:acehiloprstuy
		u:abcdeilmnprst v:aeio w:aehinos x:eipt y:elmnps z:aeo`
	for entry := range strings.FieldsSeq(followers) {
		for _, follower := range entry[len("a:"):] {
			bits[entry[0]-'a'] |= 1 << (follower - 'a')
		}
	}
	return bits
}()

func isDigit(char byte) bool { return '0' <= char && char <= '9' }
func isLower(char byte) bool { return 'a' <= char && char <= 'z' }
func isUpper(char byte) bool { return 'A' <= char && char <= 'Z' }

// toLower is correct for ASCII letters and digits only.
func toLower(char byte) byte { return char | 0x20 }
