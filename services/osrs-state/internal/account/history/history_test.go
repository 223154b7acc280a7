package history

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // a flag on the command line still wins
	_ = flag.Set("rapid.nofailfile", "true")
}

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// disk stands in for the store.
type disk map[Day][]byte

func (d disk) put(day Day, changes Changes) (err error) {
	d[day], err = json.Marshal(changes)
	return err
}

func (d disk) load(t rapid.TB) *History {
	h := New()
	for _, data := range d {
		var changes Changes
		if err := json.Unmarshal(data, &changes); err != nil {
			t.Fatal(err)
		}
		h.Restore(changes)
	}
	return h
}

func TestThinningKeepsSessionsAndDaysExact(t *testing.T) {
	pauses := rapid.SampledFrom([]time.Duration{2 * time.Second, 4 * time.Minute, 11 * time.Minute, 5 * time.Hour, 40 * day})
	rapid.Check(t, func(t *rapid.T) {
		h, saved := New(), disk{}
		now, xp := newYear, int64(0)
		var truth []point
		for _, pause := range rapid.SliceOfN(pauses, 1, 60).Draw(t, "pauses") {
			now, xp = now.Add(pause), xp+rapid.Int64Range(0, 2).Draw(t, "gain")
			h.Saw(now)
			h.Record(now, map[string]int64{XP + "Attack": xp})
			truth = append(truth, point{now.UnixMilli(), xp})
			if rapid.Bool().Draw(t, "thin") {
				h.Thin(now)
			}
			if err := h.Save(saved.put); err != nil {
				t.Fatal(err)
			}
		}

		for _, s := range h.Sessions() {
			midnight := s.End.Truncate(day).Add(day - time.Millisecond)
			for _, at := range []time.Time{s.Start, s.End, midnight} {
				if got, want := h.Sum(XP, []time.Time{at})[0], truth[max(0, countUpTo(truth, at.UnixMilli())-1)].value(); got != want {
					t.Fatalf("at %s: got %d, want %d", at, got, want)
				}
			}
		}
		if diff := cmp.Diff(pointsOf(h), pointsOf(saved.load(t))); diff != "" {
			t.Fatalf("the saved history differs: %s", diff)
		}
	})
}

func TestOnlyChangesAreSaved(t *testing.T) {
	h, saved := New(), disk{}
	for n := range 3 {
		h.Record(newYear.AddDate(0, 0, n), map[string]int64{XP + "Attack": 5})
	}
	if err := h.Save(saved.put); err != nil || len(saved) != 1 {
		t.Errorf("saved %d days, %v", len(saved), err)
	}
}

func TestYearOfNonstopPlayStaysUnder20MB(t *testing.T) {
	h, saved, values := New(), disk{}, map[string]int64{}
	metrics := []string{BankValue}
	for n := range 24 {
		metrics = append(metrics, fmt.Sprint(XP, n))
	}
	// Older days change less often, but still more often than they keep. More changes would fill the history before
	// it is thinned, and it would then hold less than a year.
	for now := newYear; now.Year() == 2026; now = now.Add(step(newYear.AddDate(1, 0, 0).Sub(now)*8/9) * 2 / 3) {
		for _, metric := range metrics {
			values[metric] += 100_000
		}
		h.Record(now, values)
	}
	h.Thin(newYear.AddDate(1, 0, 0))
	if err := h.Save(saved.put); err != nil {
		t.Fatal(err)
	}
	if began, _ := h.Began(); !began.Equal(newYear) {
		t.Errorf("the history begins at %s", began)
	}
	size := 0
	for _, data := range saved {
		size += len(data)
	}
	t.Logf("a year takes %.1f MB", float64(size)/1e6)
	if points := h.series[BankValue].size; size > 20e6 || points > 8*288+82*24+277 {
		t.Errorf("a year takes %d bytes, and %d points of each metric", size, points)
	}
}

func TestNewNamesAreCappedInNumberEvenWhenHistoriesAreCombined(t *testing.T) {
	a, b := New(), New()
	for n := range maxMetrics + 1 {
		a.Record(newYear, map[string]int64{fmt.Sprint(Kills, n): 1})
		b.Record(newYear, map[string]int64{fmt.Sprint(Quest, n): 1})
	}
	a.Record(newYear.Add(time.Hour), map[string]int64{Kills + "0": 2})
	combined := Combine(a, b)
	if len(a.series) != maxMetrics || len(combined.series) != maxMetrics || combined.series[Kills+"0"].size != 2 {
		t.Errorf("%d metrics, %d when combined, and the first has %v", len(a.series), len(combined.series), combined.series[Kills+"0"])
	}
}

func TestAFullHistoryBeginsLaterAndStaysExact(t *testing.T) {
	const metrics, hours = 250, maxChanges/250 + 50
	h, saved := New(), disk{}
	h.Record(newYear, map[string]int64{QuestPoints: 7})
	at := func(hour int) time.Time { return newYear.Add(time.Duration(hour) * time.Hour) }
	values := map[string]int64{}
	for n := range metrics {
		values[fmt.Sprint(Kills, n)] = 0
	}
	for hour := range hours {
		for metric := range values {
			values[metric] = int64(hour)
		}
		h.Record(at(hour), values)
		if hour == hours/2 || hour == hours-1 {
			if err := h.Save(saved.put); err != nil {
				t.Fatal(err)
			}
		}
	}
	began, _ := h.Began()
	if kept := h.series[Kills+"0"].size; kept*metrics > maxChanges || kept*metrics < maxChanges*9/10 || !began.Equal(at(hours-kept)) {
		t.Errorf("%d hours are kept, from %s", kept, began)
	}
	if got := h.Between(Kills, began, at(hours))[0]; got.Start != int64(began.Sub(newYear).Hours()) || got.End != hours-1 {
		t.Errorf("since %s: %+v", began, got)
	}
	if got := h.Sum(QuestPoints, []time.Time{began})[0]; got != 7 {
		t.Errorf("a value that never changed became %d", got)
	}
	if !maps.EqualFunc(pointsOf(h), pointsOf(saved.load(t)), slices.Equal) {
		t.Error("the saved history differs")
	}
}

func TestASaveThatIsCutShortKeepsWhereTheHistoryBegins(t *testing.T) {
	h, saved := New(), disk{}
	h.Record(newYear, map[string]int64{QuestPoints: 7})
	h.Record(newYear.Add(day), map[string]int64{BankValue: 100})
	if err := h.Save(saved.put); err != nil {
		t.Fatal(err)
	}
	begins := newYear.Add(5 * day)
	h.beginAt(begins.UnixMilli())
	err := h.Save(func(day Day, changes Changes) error {
		err := saved.put(day, changes)
		crashed := saved.load(t)
		for metric, want := range map[string]int64{QuestPoints: 7, BankValue: 100} {
			if got := crashed.Sum(metric, []time.Time{begins})[0]; got != want {
				t.Errorf("after day %d was stored, %s is %d", day, metric, got)
			}
		}
		return err
	})
	if err != nil || len(h.unsaved) > 0 {
		t.Errorf("got %v, with %d days unsaved", err, len(h.unsaved))
	}
}

func TestLateSightingBridgesTwoSessions(t *testing.T) {
	h := New()
	for _, minute := range []time.Duration{0, 18, 60, 9} {
		h.Saw(newYear.Add(minute * time.Minute))
	}
	want := []Session{{newYear, newYear.Add(18 * time.Minute)}, {newYear.Add(time.Hour), newYear.Add(time.Hour)}}
	if diff := cmp.Diff(want, h.Sessions()); diff != "" {
		t.Error(diff)
	}
}

func pointsOf(h *History) map[string][]point {
	points := map[string][]point{}
	for metric, s := range h.series {
		points[metric] = s.all()
	}
	return points
}

func TestAPackedSeriesReadsLikeAPlainList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plain := []point{{0, 0}}
		packed := newSeries(plain)
		for _, at := range rapid.SliceOfN(rapid.Int64Range(-50, 400), 100, 300).Draw(t, "times") {
			p := point{at, rapid.Int64().Draw(t, "value")}
			if next := (point{plain[len(plain)-1].at() + 1, at}); at%3 == 0 {
				packed.insert([]point{next})
				plain = append(plain, next)
			}
			packed.edit(at, func(around []point) []point {
				if got, want := countUpTo(around, at), min(2, countUpTo(plain, at)); got < want {
					t.Fatalf("an edit sees %d earlier points", got)
				}
				return slices.Insert(around, countUpTo(around, at), p)
			})
			plain = slices.Insert(plain, countUpTo(plain, at), p)
			if packed.valueAt(at) != p.value() || !slices.Equal(packed.between(at, at+99), plain[countUpTo(plain, at-1):countUpTo(plain, at+99)]) {
				t.Fatalf("it differs around %d", at)
			}
		}
		if !slices.Equal(packed.all(), plain) || packed.size != len(plain) || packed.last != plain[len(plain)-1] {
			t.Fatal("it differs")
		}
	})
}

func TestAMisshapenDayIsRefused(t *testing.T) {
	for _, text := range []string{`7`, `{"a":7}`, `{"a":[7]}`, `{"a":[[1]]}`, `{"a":[[1,2,3]]}`, `{"a":[[1,"2"]]}`} {
		if err := json.Unmarshal([]byte(text), new(Changes)); err == nil {
			t.Errorf("%s was read", text)
		}
	}
}
