package wire

import (
	"strings"
	"testing"
)

func TestAManifestsNotificationsAreChecked(t *testing.T) {
	for notification, want := range map[string]string{
		`{"event":"crash","title":"Crash","text":"{reason}"}`:              "",
		`{"degraded":true,"kind":"down","title":"Down","text":"{detail}"}`: "",
		`{"event":"crsh","title":"Crash","text":"x"}`:                      "not among the declared kinds",
		`{"title":"Crash","text":"x"}`:                                     "either its event or degraded",
		`{"degraded":true,"title":"Down","text":"x"}`:                      `kind "" is not valid`,
		`{"event":"crash","text":"x"}`:                                     "a title has",
		`{"event":"crash","title":"Crash"}`:                                "a text has",
	} {
		_, err := DecodeManifest(Address{"dice", "default", "dice"}, []byte(`{"v":1,"tools":[],"events":["crash"],"notifications":[`+notification+`]}`))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", notification, err, want)
		}
	}
}
