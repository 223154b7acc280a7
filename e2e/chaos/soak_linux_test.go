package chaos

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"text/tabwriter"
	"time"
)

const (
	sampleInterval = 10 * time.Second
	// Connections are cut now and then, since reconnecting is where leaks hide.
	samplesPerCut = 2
	// warmUp lets the hub's buffers reach their size. NATS keeps the block that each
	// stream is writing in memory, and in a new store those grow from nothing to 8 MiB.
	warmUp = 10 * time.Minute
)

type series struct{ process, gauge string }

func TestSoak(t *testing.T) {
	if os.Getenv("CHAOS_SOAK_MINUTES") == "" {
		t.Skip("`make soak` runs this")
	}
	if !apart(t) {
		return
	}
	s := newSite(t, t.TempDir())
	s.startHub()
	s.startServices(1)
	s.startAvatars()
	r := s.use(1)
	all, services := slices.Concat(s.hubs, s.services()), s.services()

	samples := map[series][]float64{}
	ticker := time.NewTicker(sampleInterval)
	defer ticker.Stop()
	length := time.Duration(max(1, s.number("CHAOS_SOAK_MINUTES", 0))) * time.Minute
	for i := range int((warmUp + length) / sampleInterval) {
		<-ticker.C
		for _, p := range all {
			for name, value := range p.scrape() {
				samples[series{p.name, name}] = append(samples[series{p.name, name}], value)
			}
		}
		if i%samplesPerCut == 0 {
			r.suffer(r.cut(services[i/samplesPerCut%len(services)]), 0)
		}
	}

	table := tabwriter.NewWriter(t.Output(), 0, 0, 2, ' ', 0)
	for _, p := range all {
		fmt.Fprint(table, p.name)
		for _, g := range gauges {
			values := samples[series{p.name, g.name}]
			early, late, flat := g.growth(values[warmUp/sampleInterval:])
			fmt.Fprintf(table, "\t%s %.0f to %.0f (%.0f new, %.0f at most)", g.name, early, late, values[0], slices.Max(values))
			if !flat {
				t.Errorf("%s grows in %s: %.0f", p.name, g.name, values)
			}
		}
		fmt.Fprintln(table)
	}
	table.Flush()
	r.finish(s.processes())
}

// scrape returns each of the gauges, by name.
func (p *process) scrape() map[string]float64 {
	response, err := httpClient("", time.Minute).Get("http://" + p.metrics + "/metrics")
	must(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(p.t, err)
	values := map[string]float64{}
	for _, g := range gauges {
		line := regexp.MustCompile(`(?m)^` + g.metric + ` (\S+)$`).FindSubmatch(text)
		if line == nil {
			p.t.Fatalf("%s has no metric %s", p.name, g.metric)
		}
		value, err := strconv.ParseFloat(string(line[1]), 64)
		must(p.t, err)
		values[g.name] = value / g.unit
	}
	return values
}
