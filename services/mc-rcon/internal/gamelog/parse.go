package gamelog

import (
	"fmt"
	"regexp"
	"strings"
)

// Kind says what a line reports.
type Kind int

// The kinds of line.
const (
	Other         Kind = iota
	Chat               // Name is a display name, and Text is the message.
	Connecting         // Name is the account that is about to join, and Text is its UUID.
	Join               // Name is a display name.
	Disconnecting      // Name is the account that is about to leave.
	Leave              // Name is a display name.
	Advancement        // Name is a display name, and Text is the title.
	Starting           // Text is the version.
	Started
	Stopping
	LoggedIn    // Name is the account that has connected, and Text is its address.
	Command     // Name is an account, and Text is the command or the game's answer to it.
	Death       // Name is a display name, and Text is the whole message.
	Lag         // Text is how many milliseconds the server is behind.
	Exception   // The server is crashing, and the next line is the exception.
	CrashReport // Text is the report's path.
	Hang        // The watchdog is ending the server, and Text is its message.
)

// Entry is the meaning of one line.
//
// A display name may include ranks and team prefixes. Outside chat it cannot be trusted
// either: a death message that ends with an item's name, chosen by a player, can look like a
// join.
type Entry struct {
	Kind Kind
	Name string
	Text string
}

const unsigned = "[Not Secure] "

// messageFormat is the pattern of one kind of message. Its groups player and message fill an
// Entry.
type messageFormat struct {
	kind Kind
	// keyword is in every such message. Looking for it first keeps a year of logs quick to read.
	keyword string
	pattern *regexp.Regexp
}

func format(kind Kind, keyword, pattern string) messageFormat {
	return messageFormat{kind, keyword, regexp.MustCompile(pattern)}
}

var (
	chatFormat = format(Chat, "> ", `^(?:\[Not Secure\] )?<(?P<player>.+?)> (?P<message>.*)$`)

	// commandFormats are Bukkit's record of a command, and the game's feedback to an operator.
	commandFormats = []messageFormat{
		format(Command, " issued server command: ", `^(?P<player>[^\s<\[]\S*) issued server command: (?P<message>.*)$`),
		format(Command, ": ", `^\[(?P<player>[.*]?\w{1,16}): (?P<message>.*)\]$`),
	}

	// serverFormats are what the server writes to the log alone.
	serverFormats = []messageFormat{
		format(Connecting, "UUID of", `^UUID of player (?P<player>\S+) is (?P<message>[0-9a-f-]{36})$`),
		format(LoggedIn, "logged in", `^(?P<player>[^\s\[]+) ?\[/?(?P<message>\S+|<ip address withheld>|IP hidden)\] logged in with entity id \d+ at `),
		format(Disconnecting, "lost connection", `^(?P<player>\S+) lost connection: `),
		format(Starting, "Starting", `^Starting minecraft server version (?P<message>.+)$`),
		format(Started, "Done", `^Done \([\d.,]+s\)! For help, type `),
		format(Stopping, "Stopping", `^Stopping server$`),
	}

	// faultFormats are the server's warnings and errors about itself.
	faultFormats = []messageFormat{
		format(Lag, "keep up", `^Can't keep up! .* Running (?P<message>\d{1,15})ms `),
		format(Exception, "unexpected", `^Encountered an unexpected exception`),
		format(CrashReport, "crash report", `^This crash report has been saved to: (?P<message>.+)$`),
		format(Hang, "single server tick", `^(?P<message>A single server tick took [\d.,]+ seconds)`),
		format(Hang, "stopped responding", `^(?P<message>The server has stopped responding)!`),
	}

	// systemFormats are the system messages, which players see too.
	systemFormats = []messageFormat{
		format(Join, " joined the game", `^(?P<player>.+?)(?: \(formerly known as \S+\))? joined the game$`),
		format(Leave, " left the game", `^(?P<player>.+?) left the game$`),
		format(Advancement, " has ", `^(?P<player>.+?) has (?:made the advancement|reached the goal|completed the challenge|just earned the achievement) \[(?P<message>.+)\]$`),
	}
)

// Parser parses lines. The zero value knows the game's own formats.
type Parser struct {
	custom *regexp.Regexp
	deaths deathPhrases // deaths holds the phrases that are not built in.
}

// NewParser returns a parser that also accepts chat in a plugin's format. The
// pattern, which may be empty, must match from the start of a line's message.
func NewParser(pattern string) (Parser, error) {
	if pattern == "" {
		return Parser{}, nil
	}
	custom, err := regexp.Compile(pattern)
	if err != nil {
		return Parser{}, fmt.Errorf("setting MC_CHAT_PATTERN is not a regular expression: %w", err)
	}
	if custom.SubexpIndex("player") < 0 || custom.SubexpIndex("message") < 0 {
		return Parser{}, fmt.Errorf("setting MC_CHAT_PATTERN needs the groups player and message, as in %s", `(?P<player>\w+): (?P<message>.*)`)
	}
	return Parser{custom: custom}, nil
}

// Fingerprint returns a text that differs between parsers that may read a line differently.
func (p Parser) Fingerprint() string { return fmt.Sprint(p.custom, p.deaths) }

// Parse returns what a line means.
func (p Parser) Parse(line string) Entry {
	if r, ok := parseHeader(line); ok {
		return p.parseRecord(r)
	}
	return Entry{}
}

func (p Parser) parseRecord(r record) Entry {
	if r.level != "INFO" {
		if entry, ok := readAny(faultFormats, r.message); ok && r.fromGame() {
			return entry
		}
		return Entry{}
	}
	if broadcast.MatchString(r.message) {
		return Entry{}
	}
	// A command comes before chat, because it may hold a private message or a password, and a
	// loose chat pattern would make that public.
	if command, ok := readAny(commandFormats, r.message); ok && r.fromGame() && !r.onChatThread() {
		return command
	}
	// Chat comes before the rest, because a player can type the text of any other message.
	if chat, ok := p.readChat(r); ok {
		return chat
	}
	if !r.fromGame() || r.onChatThread() || strings.HasPrefix(r.message, unsigned) {
		return Entry{}
	}
	if entry, ok := readAny(serverFormats, r.message); ok && !r.system {
		return entry
	}
	entry, isSystem := readAny(systemFormats, r.message)
	// If the message reads both as a death and as a system message, the reading with the shorter
	// player name is right. The other has matched words inside a mob's name or a title.
	if death, ok := p.readDeath(r.message); ok && (!isSystem || len(death.Name) < len(entry.Name)) {
		return death
	}
	return entry
}

// readChat reads a player's chat, in the game's format or the operator's. A
// system message is never chat, because commands and plugins choose its text.
func (p Parser) readChat(r record) (Entry, bool) {
	if r.system {
		return Entry{}, false
	}
	if entry, ok := chatFormat.read(r.message); ok && r.fromGame() {
		return entry, true
	}
	if p.custom != nil {
		for _, message := range []string{strings.TrimPrefix(r.message, unsigned), r.message} {
			if entry, ok := (messageFormat{Chat, "", p.custom}).read(message); ok && entry.Name != "" {
				return entry, true
			}
		}
	}
	return Entry{}, false
}

// readAny reads a message by the first form that fits it.
func readAny(formats []messageFormat, message string) (Entry, bool) {
	for _, f := range formats {
		if entry, ok := f.read(message); ok {
			return entry, true
		}
	}
	return Entry{}, false
}

func (f messageFormat) read(message string) (Entry, bool) {
	if !strings.Contains(message, f.keyword) {
		return Entry{}, false
	}
	match := f.pattern.FindStringSubmatch(message)
	if match == nil || !strings.HasPrefix(message, match[0]) {
		return Entry{}, false
	}
	return Entry{f.kind, group(f.pattern, match, "player"), group(f.pattern, match, "message")}, true
}

// broadcast matches the output of say and me, and of commands sent through RCON. Such a line
// is never a player's chat, whatever the operator's pattern accepts.
var broadcast = regexp.MustCompile(`^(\[Not Secure\] )?(\* |\[(Rcon|Server|@)[\]:])`)

var chatShape = regexp.MustCompile(`^(\[[^\]]*\]:? ?)*<[^<>]{1,48}> \S`)

// MissedChat reports whether a line looks like chat that the parser does not accept.
func (p Parser) MissedChat(line string) bool {
	if p.Parse(line).Kind != Other {
		return false
	}
	r, ok := parseHeader(line)
	if !ok {
		return strings.HasPrefix(line, "[") && chatShape.MatchString(Clean(line))
	}
	return r.level == "INFO" && !r.system && !broadcast.MatchString(r.message) && (r.onChatThread() || chatShape.MatchString(r.message))
}

// HasHeader reports whether a line starts with the header of a known kind of server.
func HasHeader(line string) bool {
	_, ok := parseHeader(line)
	return ok
}
