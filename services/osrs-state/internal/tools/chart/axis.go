package chart

import (
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/go-analyze/charts"

	"github.com/waygate/waygate/internal/decimal"
)

// A valueAxis runs from its first tick to its last, in round steps.
type valueAxis struct {
	ticks []float64
	step  float64
}

// newValueAxis returns an axis of about six steps that covers the points.
func newValueAxis(points []Point) valueAxis {
	low, high := points[0].Value, points[0].Value
	for _, p := range points {
		low, high = min(low, p.Value), max(high, p.Value)
	}
	// A range that is too narrow is widened. A flat line needs some room, and huge values need a
	// step that is large enough for a float64.
	if room := max(math.Abs(high)*1e-9, 1); high-low < room {
		high += room
		if low < 0 || low >= room {
			low -= room
		}
	}
	axis := valueAxis{step: decimal.Step((high - low) / 6)}
	for n := math.Floor(low / axis.step); n <= math.Ceil(high/axis.step); n++ {
		axis.ticks = append(axis.ticks, n*axis.step)
	}
	return axis
}

// option describes the axis to the chart library.
func (a valueAxis) option() charts.YAxisOption {
	return charts.YAxisOption{
		Min: &a.ticks[0], Max: &a.ticks[len(a.ticks)-1], LabelCount: len(a.ticks), ValueFormatter: a.label, LabelFontStyle: small, Theme: theme,
	}
}

// label writes a tick. It uses the largest unit in which two decimals tell the ticks apart.
func (a valueAxis) label(value float64) string {
	if value == 0 {
		return "0"
	}
	largest := max(-a.ticks[0], a.ticks[len(a.ticks)-1])
	for _, u := range units {
		if largest >= u.from && a.step*100 >= u.size {
			return grouped(value/u.size, decimalsFor(a.step/u.size)) + u.suffix
		}
	}
	return grouped(value, decimalsFor(a.step))
}

func decimalsFor(step float64) int { return max(0, int(math.Ceil(-math.Log10(step)-1e-9))) }

var units = []struct {
	size, from float64
	suffix     string
}{{1e9, 1e9, "B"}, {1e6, 1e6, "M"}, {1e3, 1e4, "K"}}

// Compact writes a number as players do, for captions: 950, 12.5K, 1.62M.
func Compact(value float64) string {
	suffix := ""
	for _, u := range units {
		if math.Abs(value) >= u.from {
			value, suffix = value/u.size, u.suffix
			break
		}
	}
	decimals := 2
	if math.Abs(value) >= 100 {
		decimals = 1
	}
	return strings.TrimSuffix(strings.TrimRight(grouped(value, decimals), "0"), ".") + suffix
}

// grouped writes a number with commas between thousands.
func grouped(value float64, decimals int) string {
	text := strconv.FormatFloat(math.Abs(value), 'f', decimals, 64)
	whole, _, _ := strings.Cut(text, ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	if value < 0 {
		return "-" + text
	}
	return text
}

// A timeAxis covers the data from one round time of the calendar to another. The chart
// library has no time axis, so the span between two ticks is divided into equal columns.
type timeAxis struct {
	ticks   []time.Time
	monthly bool
}

const (
	day          = 24 * time.Hour
	maxTimeTicks = 8
	// columns is about how many columns an axis has. Each of a year's daily prices gets its own.
	columns = 440
)

var timeSteps = []time.Duration{
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 4 * day, 7 * day, 14 * day,
}

// newTimeAxis returns the axis with the finest step that covers the points in about maxTimeTicks steps.
func newTimeAxis(points []Point) timeAxis {
	byTime := func(a, b Point) int { return a.At.Compare(b.At) }
	from, to := slices.MinFunc(points, byTime).At.UTC(), slices.MaxFunc(points, byTime).At.UTC()
	span := to.Sub(from)
	months := int(span/(30*day*maxTimeTicks)) + 1
	tick := time.Date(from.Year(), from.Month(), 1, 0, 0, 0, 0, time.UTC)
	next := func(t time.Time) time.Time { return t.AddDate(0, months, 0) }
	i := slices.IndexFunc(timeSteps, func(step time.Duration) bool { return span <= step*maxTimeTicks })
	if i >= 0 {
		tick, next = from.Truncate(timeSteps[i]), func(t time.Time) time.Time { return t.Add(timeSteps[i]) }
	}
	a := timeAxis{ticks: []time.Time{tick}, monthly: i < 0}
	for len(a.ticks) < 2 || tick.Before(to) {
		tick = next(tick)
		a.ticks = append(a.ticks, tick)
	}
	return a
}

func (a timeAxis) columnsPerTick() int { return columns / (len(a.ticks) - 1) }

// column returns the column that is nearest to a time.
func (a timeAxis) column(at time.Time) int {
	i := sort.Search(len(a.ticks)-2, func(i int) bool { return a.ticks[i+1].After(at) })
	ticks := float64(i) + at.Sub(a.ticks[i]).Seconds()/a.ticks[i+1].Sub(a.ticks[i]).Seconds()
	return int(math.Round(ticks * float64(a.columnsPerTick())))
}

// place returns a value for each column: that of the last point in it, or the library's mark for none.
func (a timeAxis) place(points []Point) []float64 {
	values := slices.Repeat([]float64{charts.GetNullValue()}, a.columnsPerTick()*(len(a.ticks)-1)+1)
	for _, p := range points {
		values[a.column(p.At)] = p.Value
	}
	return values
}

// interpolate is like place, and also fills the columns between two points along a straight line.
func (a timeAxis) interpolate(points []Point) []float64 {
	values := a.place(points)
	for i := 1; i < len(points); i++ {
		from, to := a.column(points[i-1].At), a.column(points[i].At)
		for x := from + 1; x < to; x++ {
			values[x] = values[from] + (values[to]-values[from])*float64(x-from)/float64(to-from)
		}
	}
	return values
}

// labels returns the label of the nearest tick for each column. The library shows only those at the ticks.
func (a timeAxis) labels() []string {
	perTick := a.columnsPerTick()
	labels := make([]string, perTick*(len(a.ticks)-1)+1)
	for x := range labels {
		labels[x] = a.label(a.ticks[(x+perTick/2)/perTick])
	}
	return labels
}

// label writes a tick. It names the day at midnight, and on the first tick if the axis has no midnight.
func (a timeAxis) label(tick time.Time) string {
	switch {
	case a.monthly:
		return tick.Format("Jan '06")
	case tick.Equal(tick.Truncate(day)):
		return tick.Format("2 Jan")
	case tick.Equal(a.ticks[0]) && a.ticks[len(a.ticks)-1].Truncate(day).Before(tick):
		return tick.Format("2 Jan 15:04")
	}
	return tick.Format("15:04")
}
