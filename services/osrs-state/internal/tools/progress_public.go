package tools

import (
	"context"
	"errors"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/source/players"
	"github.com/waygate/waygate/services/osrs-state/internal/tools/chart"
)

// publicProgress asks Wise Old Man.
func (t tools) publicProgress(ctx context.Context, name string, in progressArgs) (progress, error) {
	if in.Period == sessionPeriod {
		return progress{}, spoke.Errorf(spoke.InvalidArguments, "sessions are known only for the accounts in list_accounts; use day, week, month or year")
	}
	gains, freshness, err := t.sources.WOM.Gains(ctx, name, in.Period)
	if err != nil {
		return progress{}, err
	}
	result := progress{
		Username: name, Period: in.Period, Source: womSource, Freshness: freshness, Credit: players.WOMCredit,
		Gains: []players.Gain{}, Notes: []string{},
	}
	if !gains.Known {
		result.Notes = append(result.Notes, "Wise Old Man has too few snapshots in this period, so the gains are unknown rather than zero.")
		return result, nil
	}
	result.Window, result.XPGained = window{gains.From, gains.To}, &gains.XP
	result.Gains = append(result.Gains, gains.List...)
	if in.wantsChart() {
		if result.lines, err = t.publicLines(ctx, name, in.Period); err != nil {
			result.Notes = append(result.Notes, "There is no chart: "+err.Error())
		}
	}
	return result, nil
}

func (t tools) publicLines(ctx context.Context, name, period string) ([]chart.Series, error) {
	samples, _, err := t.sources.WOM.Timeline(ctx, name, "overall", period)
	if err != nil {
		return nil, err
	}
	if len(samples) == 0 {
		return nil, errors.New("Wise Old Man has no timeline for this period")
	}
	total := chart.Series{Name: "Total"}
	for _, sample := range samples {
		total.Points = append(total.Points, chart.Point{At: sample.At, Value: float64(sample.Value - samples[0].Value)})
	}
	return []chart.Series{total}, nil
}
