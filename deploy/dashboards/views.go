package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// view is a way to draw a panel.
type view struct {
	height uint32
	// instant is true if the view shows only the value at the end of the period.
	instant bool
	// named is true if a series is labelled even when it is the only one.
	named   bool
	builder func() panelBuilder
}

type panelBuilder = cog.Builder[dashboard.Panel]

var (
	// figure is a large number for each series, which it names if there are several.
	figure = view{height: 4, instant: true, builder: func() panelBuilder { return newStat() }}

	// tiles is like figure, but names even a single series.
	tiles = view{height: 4, instant: true, builder: func() panelBuilder {
		return newStat().TextMode(common.BigValueTextModeValueAndName)
	}}

	// label shows the names of the series, for facts that are kept in labels.
	label = view{height: 4, instant: true, builder: func() panelBuilder {
		return newStat().TextMode(common.BigValueTextModeName)
	}}

	// ranking compares series with each other.
	ranking = view{height: 8, instant: true, named: true, builder: func() panelBuilder { return newBarGauge() }}

	// fullness shows values between 0 and 1.
	fullness = view{height: 8, instant: true, named: true, builder: func() panelBuilder { return newBarGauge().Max(1) }}

	// lines draws a gauge that always has a value, as a filled line from zero.
	lines = view{height: 8, builder: func() panelBuilder { return newTimeSeries().FillOpacity(10).AxisSoftMin(0) }}

	// trend draws a large value with small changes, which an axis from zero would hide.
	trend = view{height: 8, builder: func() panelBuilder { return newTimeSeries() }}

	// steps draws a small whole number as a stepped line.
	steps = view{height: 8, builder: func() panelBuilder {
		return newTimeSeries().LineInterpolation(common.LineInterpolationStepAfter).FillOpacity(20).Min(0).Decimals(0)
	}}

	// bars stacks counts for each step. A few calls a day would be invisible as a rate.
	bars = view{height: 8, builder: func() panelBuilder {
		return newSparseSeries().DrawStyle(common.GraphDrawStyleBars).FillOpacity(80).
			Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal).Group("A"))
	}}

	// dots draws a point for each step that has a value, such as a latency.
	dots = view{height: 8, builder: func() panelBuilder {
		return newSparseSeries().ShowPoints(common.VisibilityModeAlways).PointSize(5)
	}}

	// timeline has a coloured band for each series.
	timeline = view{height: 8, builder: func() panelBuilder {
		return statetimeline.NewPanelBuilder().
			// The colour is fixed, because colouring by thresholds would replace the names of the
			// states with ranges.
			ColorScheme(colourBy(dashboard.FieldColorModeIdFixed)).
			MergeValues(true).ShowValue(common.VisibilityModeAuto).FillOpacity(70).
			Legend(legend().ShowLegend(false)).
			Tooltip(tooltip().Mode(common.TooltipDisplayModeSingle))
	}}
)

func newStat() *stat.PanelBuilder {
	return stat.NewPanelBuilder().
		GraphMode(common.BigValueGraphModeNone).
		Orientation(common.VizOrientationAuto).
		ColorScheme(colourBy(dashboard.FieldColorModeIdThresholds)).
		ReduceOptions(lastValue())
}

func newBarGauge() *bargauge.PanelBuilder {
	return bargauge.NewPanelBuilder().
		DisplayMode(common.BarGaugeDisplayModeBasic).
		Orientation(common.VizOrientationHorizontal).
		ColorScheme(colourBy(dashboard.FieldColorModeIdThresholds)).
		Min(0).
		Legend(legend().ShowLegend(false)).
		ReduceOptions(lastValue())
}

func newTimeSeries() *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().
		ColorScheme(colourBy(dashboard.FieldColorModeIdPaletteClassic)).
		ShowPoints(common.VisibilityModeNever).
		Legend(legend().ShowLegend(true)).
		Tooltip(tooltip().Mode(common.TooltipDisplayModeMulti))
}

// newSparseSeries returns a time series for rare events. It has at most 100 steps, so that each is
// wide enough to see.
func newSparseSeries() *timeseries.PanelBuilder {
	return newTimeSeries().Interval("1m").MaxDataPoints(100).Min(0)
}

func colourBy(mode dashboard.FieldColorModeId) *dashboard.FieldColorBuilder {
	return dashboard.NewFieldColorBuilder().Mode(mode)
}

func lastValue() *common.ReduceDataOptionsBuilder {
	return common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})
}

func legend() *common.VizLegendOptionsBuilder {
	return common.NewVizLegendOptionsBuilder().DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)
}

func tooltip() *common.VizTooltipOptionsBuilder {
	return common.NewVizTooltipOptionsBuilder().Sort(common.SortOrderDescending)
}
