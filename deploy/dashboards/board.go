package main

import (
	"encoding/json"
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// tag marks the dashboards that link to each other.
const tag = "waygate"

// source is the data source in grafana/provisioning/datasources.
var source = common.DataSourceRef{Type: new("prometheus"), Uid: new("waygate-prometheus")}

// board is one dashboard.
type board struct {
	name, title, about string
	// period is the time range that is shown at first, such as "24h".
	period string
	picker *picker
	rows   []row
}

type row struct {
	title  string
	panels []panel
}

// picker is a menu of a label's values. Queries use it as label=~"$label".
type picker struct {
	title, about  string
	metric, label string
}

func (b board) encode() ([]byte, error) {
	//nolint:staticcheck // Every Grafana reads the classic model; its successor needs a recent one.
	builder := dashboard.NewDashboardBuilder(b.title).
		Uid("waygate-"+b.name).
		Description(b.about).
		Tags([]string{tag}).
		Time("now-"+b.period, "now").
		Refresh("1m").
		Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("Waygate").Type(dashboard.DashboardLinkTypeDashboards).Tags([]string{tag}))
	if b.picker != nil {
		builder.WithVariable(b.picker.variable())
	}
	var id uint32
	for _, r := range b.rows {
		id++
		builder.WithRow(dashboard.NewRowBuilder(r.title).Id(id))
		for _, p := range r.panels {
			id++
			builder.WithPanel(numbered{p, id})
		}
	}
	built, err := builder.Build()
	if err != nil {
		return nil, err
	}
	// Clear the SDK's default placement, which hides the links in a menu.
	built.Links[0].Placement = nil
	data, err := json.MarshalIndent(built, "", "  ")
	return append(data, '\n'), err
}

func (p picker) variable() *dashboard.QueryVariableBuilder {
	query := fmt.Sprintf("label_values(%s, %s)", p.metric, p.label)
	return dashboard.NewQueryVariableBuilder(p.label).
		Label(p.title).
		Description(p.about).
		Datasource(source).
		Query(dashboard.StringOrMap{String: &query}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
		Sort(dashboard.VariableSortAlphabeticalAsc).
		Multi(true).
		IncludeAll(true).
		AllValue(".+").
		Current(dashboard.VariableOption{
			Text:  dashboard.StringOrArrayOfString{String: new("All")},
			Value: dashboard.StringOrArrayOfString{String: new("$__all")},
		})
}
