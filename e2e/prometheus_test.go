package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/testenv"
)

// prometheus is a real Prometheus server.
type prometheus struct {
	t       *testing.T
	dir     string
	addr    string
	started time.Time
}

// newPrometheus copies deploy/prometheus, and makes it scrape and evaluate every second.
func newPrometheus(t *testing.T) *prometheus {
	testenv.Program(t, "prometheus")
	p := &prometheus{t: t, dir: t.TempDir(), addr: testenv.FreeAddr(t)}
	if err := os.CopyFS(p.dir, os.DirFS("../deploy/prometheus")); err != nil {
		t.Fatal(err)
	}
	p.configure("interval: 15s", "interval: 1s")
	return p
}

func (p *prometheus) write(name, text string) {
	p.t.Helper()
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

// configure replaces text in prometheus.yml, which must be there.
func (p *prometheus) configure(text, with string) {
	p.t.Helper()
	config := readText(p.t, filepath.Join(p.dir, "prometheus.yml"))
	if !strings.Contains(config, text) {
		p.t.Fatalf("prometheus.yml has no %q", text)
	}
	p.write("prometheus.yml", strings.ReplaceAll(config, text, with))
}

// standIn returns the settings of a process that takes the place of a container.
func (p *prometheus) standIn(container string) map[string]string {
	p.t.Helper()
	addr := testenv.FreeAddr(p.t)
	p.configure("- "+container+":9090", "- "+addr)
	return map[string]string{"WAYGATE_METRICS_ADDR": addr}
}

func (p *prometheus) start(s *site) {
	p.t.Helper()
	config := filepath.Join(p.dir, "prometheus.yml")
	if strings.Contains(readText(p.t, config), ":9090") {
		p.t.Fatal("prometheus.yml has a target that this test has no process for")
	}
	p.started = time.Now()
	server := s.Start(testenv.Program(p.t, "prometheus"), "--config.file", config,
		"--storage.tsdb.path", filepath.Join(p.dir, "data"), "--web.listen-address", p.addr)
	server.WaitFor("Server is ready")
}

// api calls a route of the HTTP API, and decodes the data of its answer.
func (p *prometheus) api(route string, args url.Values, data any) {
	p.t.Helper()
	response, err := http.Get("http://" + p.addr + "/api/v1/" + route + "?" + args.Encode())
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	answer := struct {
		Status, Error string
		Data          any
	}{Data: data}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Status != "success" {
		p.t.Fatalf("%s %v: %s %s (%v)", route, args, response.Status, answer.Error, err)
	}
}

// series is one line of a query's result. A sample is a time and a number in a string.
type series struct {
	Metric map[string]string
	Value  [2]any
	Values [][2]any
}

// nonZero reports whether any sample is a number above zero.
func (s series) nonZero() bool {
	return slices.ContainsFunc(append(s.Values, s.Value), func(sample [2]any) bool {
		text, _ := sample[1].(string)
		number, _ := strconv.ParseFloat(text, 64)
		return number > 0 && text != "+Inf"
	})
}

// now evaluates an expression at this moment.
func (p *prometheus) now(expr string) []series {
	p.t.Helper()
	var data struct{ Result []series }
	p.api("query", url.Values{"query": {expr}}, &data)
	return data.Result
}

// graph evaluates an expression at each second since Prometheus started.
func (p *prometheus) graph(expr string) []series {
	p.t.Helper()
	var data struct{ Result []series }
	start, end := fmt.Sprint(p.started.Unix()), fmt.Sprint(time.Now().Unix())
	p.api("query_range", url.Values{"query": {expr}, "start": {start}, "end": {end}, "step": {"1"}}, &data)
	return data.Result
}

// waitFor waits until an expression has a result.
func (p *prometheus) waitFor(expr string) {
	p.t.Helper()
	testenv.Eventually(p.t, "Prometheus has "+expr, func() bool { return len(p.now(expr)) > 0 })
}

type alertRule struct{ Name, Query string }

func (p *prometheus) rules() (rules []alertRule) {
	p.t.Helper()
	var data struct{ Groups []struct{ Rules []alertRule } }
	p.api("rules", nil, &data)
	for _, group := range data.Groups {
		rules = append(rules, group.Rules...)
	}
	if len(rules) == 0 {
		p.t.Fatal("Prometheus has loaded no rules")
	}
	return rules
}

// waitForAlerts waits for a moment at which the expression while has a result, and the
// conditions of exactly these alerts hold. It does not wait for them to have held for minutes.
func (p *prometheus) waitForAlerts(while string, want ...string) {
	p.t.Helper()
	// Whether this machine's disk is full is not Waygate's doing.
	rules := slices.DeleteFunc(p.rules(), func(r alertRule) bool { return r.Name == "WaygateDiskFilling" })
	expr := fmt.Sprintf(`label_replace(count(%s), "found", "while", "", "")`, while)
	for _, rule := range rules {
		expr += fmt.Sprintf(` or label_replace(count(%s), "found", %q, "", "")`, rule.Query, rule.Name)
	}
	want = slices.Sorted(slices.Values(append(want, "while")))
	var got []string
	defer func() {
		if !slices.Equal(got, want) {
			p.t.Logf("found %v, want %v", got, want)
		}
	}()
	testenv.Eventually(p.t, "the right alerts hold while "+while, func() bool {
		got = nil
		for _, s := range p.now(expr) {
			got = append(got, s.Metric["found"])
		}
		slices.Sort(got)
		return slices.Equal(got, want)
	})
}
