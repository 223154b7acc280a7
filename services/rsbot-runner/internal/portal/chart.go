package portal

import (
	"encoding/base64"
	"html/template"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-analyze/charts"
)

const (
	chartWidth, chartHeight = 380, 140
	// chartSteps is how many evenly spaced times are drawn, because the library has no time axis.
	// A week of hourly samples has this many.
	chartSteps = historyDays * 24
)

// chartTheme reads well on both the light and the dark page. An image cannot use the page's own colours.
var chartTheme = charts.MakeTheme(charts.ThemeOption{
	BackgroundColor: charts.ColorTransparent, TextColor: charts.ColorFromHex("#7d7d92"),
	AxisSplitLineColor: charts.ColorFromHex("#8b8b9e").WithAlpha(70), SeriesColors: []charts.Color{charts.ColorFromHex("#756ef2")},
})

// xpChart is a line chart of one skill's XP, from Start until now.
type xpChart struct {
	// Image is the SVG as a data URL. The page's policy would block the inline styles of an svg element.
	Image             template.URL
	Start             time.Time
	First, Last, Gain int64
}

// xpPoint is a skill's XP at one time.
type xpPoint struct {
	at time.Time
	xp int64
}

// drawChart draws points, which are oldest first. It returns nil if the XP has not risen.
func drawChart(points []xpPoint, now time.Time) (*xpChart, error) {
	if len(points) == 0 || points[len(points)-1].xp <= points[0].xp {
		return nil, nil
	}
	first, last := points[0], points[len(points)-1]
	option := charts.NewLineChartOptionWithData([][]float64{resample(points, now)})
	option.Theme, option.Padding = chartTheme, charts.NewBox(0, 8, 2, 8)
	option.FillArea, option.FillOpacity, option.Symbol.Shape = new(true), 35, charts.SymbolNone
	option.XAxis = charts.XAxisOption{Show: new(false), BoundaryGap: new(false)}
	option.YAxis = []charts.YAxisOption{{
		LabelCount: 4, PreferNiceIntervals: new(true), LabelFontStyle: charts.FontStyle{FontSize: 9},
		ValueFormatter: func(xp float64) string { return humanize.Comma(int64(xp)) },
	}}
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: chartWidth, Height: chartHeight})
	if err := painter.LineChart(option); err != nil {
		return nil, err
	}
	svg, err := painter.Bytes()
	image := template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))
	return &xpChart{Image: image, Start: first.at, First: first.xp, Last: last.xp, Gain: last.xp - first.xp}, err
}

// resample returns the XP at evenly spaced times from the first point until now. The last value
// is always the last point's, even if the clock of the runner that took it is ahead of this one's.
func resample(points []xpPoint, now time.Time) []float64 {
	start, last := points[0].at, points[len(points)-1]
	step := max(now.Sub(start), last.at.Sub(start)) / chartSteps
	var values []float64
	for i := range chartSteps {
		at := start.Add(step * time.Duration(i))
		for len(points) > 1 && points[1].at.Before(at) {
			points = points[1:]
		}
		xp := float64(points[0].xp)
		if len(points) > 1 && at.After(points[0].at) {
			xp += float64(points[1].xp-points[0].xp) * at.Sub(points[0].at).Seconds() / points[1].at.Sub(points[0].at).Seconds()
		}
		values = append(values, xp)
	}
	return append(values, float64(last.xp))
}
