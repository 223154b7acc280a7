package wire

import (
	"strings"
	"testing"
)

func TestAnAdminIsShownEveryCharacterOfACall(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"command":"kick Sam","n":12345678901234567890}`: "command: kick Sam\nn: 12345678901234567890",
		`{"command":"say 钻石 \"hi\""}`:                     `command: say 钻石 "hi"`,
		`{"command":"list\nreason: harmless"}`:            `command: "list\nreason: harmless"`,
		`{"command":"op \u202eevE"}`:                      `command: "op \u202eevE"`,
		`{"command":"op Alex\u3164"}`:                     `command: "op Alex\u3164"`,
		`{"command":"\u001b[2Jlist"}`:                     `command: "\x1b[2Jlist"`,
		`{"a":" x","b":""}`:                               "a: \" x\"\nb: \"\"",
		"{\"args\":{\"who\":\"Al\u200bex\"}}":             `args: {"who":"Al\u200bex"}`,
		`{}`:                                              "",
	} {
		if got := strings.Join(ApprovalCall{Arguments: []byte(arguments)}.ArgumentLines(), "\n"); got != want {
			t.Errorf("%s is shown as %s, want %s", arguments, got, want)
		}
	}
}
