package gamelog

import (
	"regexp"
	"strings"
	"time"
)

const (
	clockPart  = `\[(?:(?P<date>\d\d[^\s\[\]]{1,12}\d{4}) )?(?P<clock>\d\d:\d\d:\d\d)(?:\.\d{3})?`
	levelPart  = `(?P<level>[A-Z]+)\]`
	threadPart = `\] \[(?P<thread>[^\[\]]+)/` + levelPart
)

var (
	// headers match the start of a line for each kind of server. They are anchored, because a
	// player can type a header in chat but cannot start a line.
	headers = []*regexp.Regexp{
		regexp.MustCompile(`^` + clockPart + threadPart + `: `),                          // Vanilla and Paper write this.
		regexp.MustCompile(`^` + clockPart + threadPart + ` \[(?P<logger>[^\[\]]+)\]: `), // Forge writes this.
		regexp.MustCompile(`^` + clockPart + threadPart + ` \((?P<logger>[^()]+)\) `),    // Fabric writes this in development.
		regexp.MustCompile(`^` + clockPart + ` ` + levelPart + `: `),                     // Paper's console writes this.
	}
	styling = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|(?i:§[0-9a-fk-orx])`)
)

// systemPrefix starts every system message from 26.3 on: joins, leaves,
// advancements, deaths and the feedback of commands. Players' chat never has it.
const systemPrefix = "System chat: "

// record is a line, split into the fields of its header and its message.
type record struct {
	date                         string // Only Forge writes a date.
	clock, thread, level, logger string
	message                      string // message has systemPrefix removed.
	system                       bool   // system is set if the message had systemPrefix.
}

// parseHeader splits a line, and reports false if it has no known header.
func parseHeader(line string) (record, bool) {
	line = Clean(line)
	for _, header := range headers {
		if match := header.FindStringSubmatch(line); match != nil {
			part := func(name string) string { return group(header, match, name) }
			r := record{date: part("date"), clock: part("clock"), thread: part("thread"), level: part("level"), logger: part("logger")}
			r.message, r.system = strings.CutPrefix(line[len(match[0]):], systemPrefix)
			return r, true
		}
	}
	return record{}, false
}

// group returns a named group of a match, or "" if the pattern has no such group.
func group(pattern *regexp.Regexp, match []string, name string) string {
	if i := pattern.SubexpIndex(name); i >= 0 {
		return match[i]
	}
	return ""
}

// fromGame reports whether the game itself wrote the line. A mod's logger may relay anybody's
// words.
func (r record) fromGame() bool {
	return r.logger == "" || strings.Contains(strings.ToLower(r.logger), "minecraft")
}

// onChatThread reports whether Bukkit wrote the line while it handled a player's chat.
func (r record) onChatThread() bool { return strings.HasPrefix(r.thread, "Async Chat Thread") }

// timeOfDay returns the header's time, counted from midnight.
func (r record) timeOfDay() (time.Duration, bool) {
	clock, err := time.Parse(time.TimeOnly, r.clock)
	return clock.Sub(clock.Truncate(24 * time.Hour)), err == nil
}

// Clean returns a line without colour codes, a byte order mark or a final carriage return.
// Bytes that are not UTF-8 become U+FFFD, so that the rest of the line can still be parsed.
func Clean(line string) string {
	line = strings.ToValidUTF8(strings.TrimSuffix(strings.TrimPrefix(line, "\ufeff"), "\r"), "\uFFFD")
	if !strings.Contains(line, "\x1b") && !strings.Contains(line, "§") {
		return line
	}
	return styling.ReplaceAllString(line, "")
}

// timeOfDay returns the time in a line's header, counted from midnight.
func timeOfDay(line string) (time.Duration, bool) {
	r, _ := parseHeader(line)
	return r.timeOfDay()
}
