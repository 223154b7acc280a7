package notify

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/waygate/waygate/internal/decimal"
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
)

const (
	maxFieldBytes = 200
	maxTextBytes  = 400
	// maxBodyBytes leaves room for a last line within Pushover's 1,024, the lowest of the services' limits.
	maxBodyBytes = 950
)

var (
	fieldPattern = regexp.MustCompile(`\{[\w.]+\}`)
	// partPattern matches an optional part, or a field outside one.
	partPattern = regexp.MustCompile(`\[[^\[\]]*\]|` + fieldPattern.String())
)

// matches reports whether an event's fields have the values that a notification asks for.
func matches(n wire.Notification, event []byte) bool {
	for field, want := range n.When {
		if plainText(fieldAt(event, field)) != want {
			return false
		}
	}
	return true
}

// fill puts an event's fields into a notification's text. It reads the text once, so braces in a field stay as they are.
func fill(text string, event []byte) string {
	return partPattern.ReplaceAllStringFunc(text, func(part string) string {
		complete := true
		filled := fieldPattern.ReplaceAllStringFunc(strings.Trim(part, "[]"), func(field string) string {
			value := fieldText(fieldAt(event, strings.Trim(field, "{}")))
			complete = complete && value != ""
			return value
		})
		if !complete {
			return ""
		}
		return filled
	})
}

// fieldAt returns an event's field by a path such as a.b or list.0, or nil if there is none.
func fieldAt(event json.RawMessage, path string) json.RawMessage {
	for name := range strings.SplitSeq(path, ".") {
		var items []json.RawMessage
		if i, err := strconv.Atoi(name); err == nil && json.Unmarshal(event, &items) == nil && 0 <= i && i < len(items) {
			event = items[i]
			continue
		}
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(event, &fields) // Anything but an object has no fields.
		event = fields[name]
	}
	return event
}

// plainText returns a string without its quotes, null as "", 6.0 as 6, and any other value as it is written.
func plainText(value json.RawMessage) string {
	if number, err := strconv.ParseFloat(string(value), 64); err == nil && bytes.ContainsAny(value, ".eE") {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return wire.PlainValue(value)
}

// fieldText returns a value for a person to read: a number is rounded and has commas, and a list is joined.
func fieldText(value json.RawMessage) string {
	if number, err := strconv.ParseFloat(string(value), 64); err == nil {
		return humanize.Commaf(decimal.Round(number, 2))
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		return plaintext.Shorten(plainText(value), maxFieldBytes, "…")
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fieldText(item)
	}
	return plaintext.Shorten(strings.Join(texts, ", "), maxFieldBytes, "…")
}

// markup swaps the characters of mentions, tags and links for ones that look alike and do nothing.
var markup = strings.NewReplacer("@", "＠", "<", "‹", ">", "›", "](", "] (", "://", ":∕∕")

// plainLine returns text that may come from a player as one harmless line. It can mention
// nobody, and add no header, markup or URL of its own.
func plainLine(text string) string {
	return plaintext.Shorten(markup.Replace(plaintext.OneLine(text)), maxTextBytes, "…")
}

// merge makes one message of some notices, urgent ones first. It counts those that do not fit, along with the dropped ones.
func merge(notices []notice, dropped int) message {
	notices = slices.Clone(notices)
	slices.SortStableFunc(notices, func(a, b notice) int { return int(b.Priority - a.Priority) })
	first, total := notices[0], len(notices)+dropped
	m := message{title: first.Title, link: first.Link, priority: first.Priority}
	mixed := slices.ContainsFunc(notices, func(n notice) bool { return n.Title != first.Title })
	switch {
	case mixed:
		m.title = fmt.Sprintf("%s, and %d more", first.Title, total-1)
	case total > 1:
		m.title = fmt.Sprintf("%s (%d)", first.Title, total)
	}

	var distinct []string
	repeats := map[string]int{}
	for _, n := range notices {
		line := strings.TrimSpace(n.Text + "\n" + n.Link)
		if mixed {
			line = n.Title + ": " + line
		}
		if repeats[line]++; repeats[line] == 1 {
			distinct = append(distinct, line)
		}
	}
	var body strings.Builder
	for _, line := range distinct {
		count := repeats[line]
		if count > 1 {
			line += fmt.Sprintf(" (%d times)", count)
		}
		if body.Len()+len(line) >= maxBodyBytes {
			break
		}
		body.WriteString(line + "\n")
		total -= count
	}
	if total > 0 {
		fmt.Fprintf(&body, "And %d more.", total)
	}
	m.body = strings.TrimSpace(body.String())
	return m
}
