package fetch

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// JSON returns a Decode function for a JSON document. It parses the body as a Reply, and passes that to convert. If
// convert counts entries, a document in which most are bad is refused.
func JSON[Reply, T any](convert func(Reply, *Entries) (T, error)) func([]byte) (T, int, error) {
	return func(body []byte) (value T, skipped int, err error) {
		var reply Reply
		var count Entries
		if err = json.Unmarshal(body, &reply); err == nil {
			value, err = convert(reply, &count)
		}
		return value, count.Skipped, cmp.Or(err, count.Err())
	}
}

// Entries counts the entries of one document while they are decoded one by one,
// so that a bad entry costs only itself.
type Entries struct {
	Read, Skipped int
}

// Err refuses a document in which most entries are bad. Its format has probably
// changed, and it must not replace a good copy.
func (e Entries) Err() error {
	if e.Skipped > e.Read {
		return fmt.Errorf("%d of its %d entries are unreadable", e.Skipped, e.Skipped+e.Read)
	}
	return nil
}

// Entry is a part of a document that can tell whether its values are possible.
type Entry interface {
	Valid() bool
}

// DecodeEntry decodes one entry, counts it, and reports whether it is good.
func DecodeEntry[T Entry](count *Entries, raw json.RawMessage) (entry T, ok bool) {
	if json.Unmarshal(raw, &entry) != nil || !entry.Valid() {
		count.Skipped++
		return entry, false
	}
	count.Read++
	return entry, true
}

// DecodeList returns the good entries of a list. The result is never nil.
func DecodeList[T Entry](count *Entries, list []json.RawMessage) []T {
	entries := make([]T, 0, len(list))
	for _, raw := range list {
		if entry, ok := DecodeEntry[T](count, raw); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}
