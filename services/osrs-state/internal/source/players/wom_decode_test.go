package players

import (
	"testing"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

func FuzzGainsArePositiveAndSamplesInOrder(f *testing.F) {
	f.Add([]byte(`{"startsAt":"2026-01-01T00:00:00Z","endsAt":"2026-01-08T00:00:00Z","data":{"skills":{"magic":{"experience":{"gained":5,"start":-1,"end":4}}}}}`))
	f.Add([]byte(`[{"value":2,"date":"2026-01-08T00:00:00Z"},{"value":-1,"date":"2026-01-01T00:00:00Z"}]`))
	f.Fuzz(func(t *testing.T, body []byte) {
		gains, _, _ := fetch.JSON(readGains)(body)
		for _, gain := range gains.List {
			if gain.Gained <= 0 || gain.End < 0 || !gains.To.After(gains.From) {
				t.Errorf("got %+v in %+v", gain, gains)
			}
		}
		samples, _, _ := fetch.JSON(readTimeline)(body)
		for i, sample := range samples {
			if sample.Value < 0 || i > 0 && sample.At.Before(samples[i-1].At) {
				t.Errorf("got %+v", samples)
			}
		}
	})
}

func TestBadEntriesAreSkipped(t *testing.T) {
	gains, skipped, err := fetch.JSON(readGains)([]byte(`{"startsAt":"2026-01-01T00:00:00Z","endsAt":"2026-01-02T00:00:00Z","data":{"skills":{
		"overall":{"experience":"?"},"attack":{"experience":{"gained":5}},"magic":{"experience":{"gained":7}}}}}`))
	if err != nil || skipped != 1 || len(gains.List) != 2 || gains.XP != 12 {
		t.Errorf("got %+v, %d skipped, %v", gains, skipped, err)
	}
	samples, skipped, err := fetch.JSON(readTimeline)([]byte(`[{"value":1,"date":"soon"},{"value":2,"date":"2026-01-02T00:00:00Z"}]`))
	if err != nil || skipped != 1 || len(samples) != 1 {
		t.Errorf("got %+v, %d skipped, %v", samples, skipped, err)
	}
}
