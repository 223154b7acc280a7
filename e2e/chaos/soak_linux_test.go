package chaos

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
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
	// warmUp is longer than the two minutes for which a stream remembers each message's id.
	warmUp = 3 * time.Minute
	// hubCeilingMB bounds the block buffers, which heapBesideBuffers leaves out.
	hubCeilingMB = 256
)

type series struct{ process, gauge string }

func TestSoak(t *testing.T) {
	if !soaking {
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
		for _, g := range p.gauges() {
			values := samples[series{p.name, g.name}]
			early, late, flat := g.growth(values[warmUp/sampleInterval:])
			fmt.Fprintf(table, "\t%s %.3g to %.3g (%.0f new, %.0f at most)", g.name, early, late, values[0], slices.Max(values))
			if p.name == hub && g == resident {
				flat = slices.Max(values) <= hubCeilingMB
			}
			if !flat {
				t.Errorf("%s grows in %s: %.0f", p.name, g.name, values)
			}
		}
		fmt.Fprintln(table)
	}
	table.Flush()
	r.finish(s.processes())
}

func (p *process) gauges() []gauge {
	if p.name == hub {
		return []gauge{resident, heapBesideBuffers, goroutines, openFiles}
	}
	return gauges
}

// scrape returns each of the process's gauges, by name.
func (p *process) scrape() map[string]float64 {
	response, err := httpClient("", time.Minute).Get("http://" + p.metrics + "/metrics")
	must(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(p.t, err)
	values := map[string]float64{}
	for _, g := range p.gauges() {
		value, err := strconv.ParseFloat(p.reading(g, text), 64)
		must(p.t, err)
		values[g.name] = value / g.unit
	}
	return values
}

func (p *process) reading(g gauge, metrics []byte) string {
	if g == heapBesideBuffers {
		report, err := os.ReadFile(filepath.Join(p.dir, "heap")) // from testdata/heap.go.txt
		must(p.t, err)
		return string(report)
	}
	line := regexp.MustCompile(`(?m)^` + g.metric + ` (\S+)$`).FindSubmatch(metrics)
	if line == nil {
		p.t.Fatalf("%s has no metric %s", p.name, g.metric)
	}
	return string(line[1])
}
