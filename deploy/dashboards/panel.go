package main

import (
	"strconv"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
)

// panel describes one panel of a dashboard. Its view decides how it is drawn.
type panel struct {
	title, about string
	view         view
	// width is in grid columns, of which a row has 24.
	width   uint32
	queries []query
	unit    string
	// empty replaces "No data", where that has a likely reason.
	empty string
	// levels colour values from a threshold upwards. Below the first they are green.
	levels []level
	// states name and colour exact values.
	states []state
}

type query struct{ legend, expr string }

type level struct {
	from   float64
	colour string
}

type state struct {
	value        int
	name, colour string
}

// These are Grafana's names for colours that suit both of its themes.
const (
	green  = "green"
	orange = "orange"
	red    = "red"
	blue   = "blue"
	plain  = "text"
)

// numbered is a panel with its id, as the SDK's dashboard builder takes it.
type numbered struct {
	panel
	id uint32
}

func (p numbered) Build() (dashboard.Panel, error) {
	built, err := p.view.builder().Build()
	if err != nil {
		return built, err
	}
	built.Id, built.Title, built.Description, built.Datasource = &p.id, &p.title, &p.about, &source
	built.GridPos = &dashboard.GridPos{W: p.width, H: p.view.height}
	if built.FieldConfig == nil {
		built.FieldConfig = dashboard.NewFieldConfigSource()
	}
	p.format(&built.FieldConfig.Defaults)

	for i, q := range p.queries {
		builder := prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Datasource(source).Expr(q.expr).LegendFormat(q.legend)
		if p.view.instant {
			builder.Instant()
		} else {
			builder.Range()
		}
		target, err := builder.Build()
		if err != nil {
			return built, err
		}
		built.Targets = append(built.Targets, target)
	}
	return built, nil
}

func (p panel) format(field *dashboard.FieldConfig) {
	if p.unit != "" {
		field.Unit = &p.unit
	}
	if p.empty != "" {
		field.NoValue = &p.empty
	}

	if p.view.named {
		field.DisplayName = new(strings.NewReplacer("{{", "${__field.labels.", "}}", "}").Replace(p.queries[0].legend))
	}

	// Always set thresholds, because Grafana's default ones turn any value of 80 or more red.
	steps := []dashboard.Threshold{{Color: blue}}
	if len(p.levels) > 0 {
		steps[0].Color = green
	}
	for _, l := range p.levels {
		steps = append(steps, dashboard.Threshold{Value: &l.from, Color: l.colour})
	}
	field.Thresholds = &dashboard.ThresholdsConfig{Mode: dashboard.ThresholdsModeAbsolute, Steps: steps}

	if len(p.states) > 0 {
		names := map[string]dashboard.ValueMappingResult{}
		for _, s := range p.states {
			names[strconv.Itoa(s.value)] = dashboard.ValueMappingResult{Text: &s.name, Color: &s.colour}
		}
		field.Mappings = []dashboard.ValueMapping{{ValueMap: &dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: names}}}
	}
}
