package wire

import (
	"encoding/json"
	"strconv"
)

// AppendJSON appends the same bytes that encoding/json would produce, several times faster.
func (a *Answer) AppendJSON(b []byte) []byte {
	b = strconv.AppendBool(append(b, `{"allowed":`...), a.Allowed)
	b = appendIfNotEmpty(b, `,"account":`, a.Account)
	b = appendIfNotEmpty(b, `,"plan":`, a.Plan)
	b = appendIfNotEmpty(b, `,"key":`, a.Key)
	b = appendIfNotEmpty(b, `,"external_id":`, a.ExternalID)
	if a.Spend != nil {
		b = appendNumber(b, `,"spend":`, *a.Spend)
	}
	if a.Binding != nil {
		b = appendIfNotEmpty(b, `,"rule":`, a.Rule)
		b = appendIfNotEmpty(b, `,"label":`, a.Label)
		b = appendNumber(b, `,"limit":`, a.Limit)
		b = appendNumber(b, `,"remaining":`, a.Remaining)
		b = appendNumber(b, `,"reset_after_ms":`, a.ResetAfter)
	}
	b = appendList(b, `,"rules":`, a.Rules, func(b []byte, s Standing) []byte {
		b = appendString(append(b, `{"name":`...), s.Name)
		b = appendIfNotEmpty(b, `,"label":`, s.Label)
		b = appendNumber(b, `,"limit":`, s.Limit)
		b = appendNumber(b, `,"used":`, s.Used)
		b = appendNumber(b, `,"remaining":`, s.Remaining)
		return append(appendNumber(b, `,"reset_after_ms":`, s.ResetAfter), '}')
	})
	if a.Delay != 0 {
		b = appendNumber(b, `,"delay_ms":`, a.Delay)
	}
	if a.RetryAfter != 0 {
		b = appendNumber(b, `,"retry_after_ms":`, a.RetryAfter)
	}
	if a.Degraded {
		b = append(b, `,"degraded":true`...)
	}
	if a.Replayed {
		b = append(b, `,"replayed":true`...)
	}
	b = appendIfNotEmpty(b, `,"reservation":`, a.Reservation)
	if a.TTL != 0 {
		b = appendNumber(b, `,"ttl_ms":`, a.TTL)
	}
	if a.Problem != nil {
		b = appendIfNotEmpty(b, `,"type":`, a.Type)
		b = appendIfNotEmpty(b, `,"title":`, a.Title)
		b = appendNumber(b, `,"status":`, int64(a.Status))
		b = appendIfNotEmpty(b, `,"reason":`, string(a.Reason))
		b = appendIfNotEmpty(b, `,"detail":`, a.Detail)
		b = appendList(b, `,"violated-policies":`, a.Violated, appendString)
	}
	return append(b, '}')
}

func appendNumber(b []byte, label string, n int64) []byte {
	return strconv.AppendInt(append(b, label...), n, 10)
}

func appendIfNotEmpty(b []byte, label, text string) []byte {
	if text == "" {
		return b
	}
	return appendString(append(b, label...), text)
}

func appendList[T any](b []byte, label string, items []T, appendItem func([]byte, T) []byte) []byte {
	if len(items) == 0 {
		return b
	}
	b = append(append(b, label...), '[')
	for _, item := range items {
		b = append(appendItem(b, item), ',')
	}
	b[len(b)-1] = ']'
	return b
}

func appendString(b []byte, text string) []byte {
	for i := range len(text) {
		if char := text[i]; char < ' ' || char > '~' || char == '"' || char == '\\' || char == '<' || char == '>' || char == '&' {
			quoted, _ := json.Marshal(text) // cannot fail for a string
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), text...), '"')
}
