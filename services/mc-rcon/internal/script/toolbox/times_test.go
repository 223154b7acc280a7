package toolbox_test

import (
	"testing"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
)

func TestTimesAreReadAsPeopleWriteThem(t *testing.T) {
	now := time.Date(2026, 3, 4, 10, 30, 0, 0, time.FixedZone("", 3600)) // It is a Wednesday.
	for text, want := range map[string]string{
		"now":                       "03-04 10:30:00",
		"2h":                        "03-04 08:30:00",
		"1.5h":                      "03-04 09:00:00",
		"1d12h":                     "03-02 22:30:00",
		" 2 Days ago ":              "03-02 10:30:00",
		"1w":                        "02-25 10:30:00",
		"09:15":                     "03-04 09:15:00",
		"8pm":                       "03-03 20:00:00",
		"yesterday 20:00":           "03-03 20:00:00",
		"Yesterday at 8:30 PM":      "03-03 20:30:00",
		"2026-03-01 07:08:09":       "03-01 07:08:09",
		"2026-03-01T07:08":          "03-01 07:08:00",
		"2026-03-01T07:08:09Z":      "03-01 08:08:09",
		"2026-03-01 07:08:09 +0200": "03-01 06:08:09",
		"yesterday":                 "03-03 00:00:00 to 03-03 23:59:59",
		"2026-02-28":                "02-28 00:00:00 to 02-28 23:59:59",
		"wednesday":                 "03-04 00:00:00 to 03-04 23:59:59",
		"last wednesday":            "02-25 00:00:00 to 02-25 23:59:59",
		"last week":                 "02-25 10:30:00",
		"past 2 days":               "03-02 10:30:00",
		"this morning":              "03-04 06:00:00 to 03-04 12:00:00",
		"March 3 20:00":             "03-03 20:00:00",
		"30 Dec":                    "12-30 00:00:00 to 12-30 23:59:59",
		"last night":                "03-03 18:00:00 to 03-04 06:00:00",
	} {
		period, err := toolbox.ParseTime("since", text, now)
		got := period.First.In(now.Location()).Format("01-02 15:04:05")
		if !period.Last.Equal(period.First) {
			got += period.Last.Format(" to 01-02 15:04:05")
		}
		if err != nil || got != want || period.First.After(now) {
			t.Errorf("%q: got %s and %v, want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "2", "5ms", "soon", "2026-02-30", "25:00", "yesterday 99", "2h and a bit", "03/04/2026"} {
		if period, err := toolbox.ParseTime("since", text, now); proto.CodeOf(err) != proto.InvalidArguments {
			t.Errorf("%q: got %v and %v", text, period, err)
		}
	}
}
