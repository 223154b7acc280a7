package plugin

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/waygate/waygate/internal/testenv"
)

var update = flag.Bool("update", false, "rebuild placeholders.bin from the real game data")

func TestIdentity(t *testing.T) {
	for _, test := range []struct {
		login Login
		want  string
	}{
		{Login{true, "Lynx\u00a0Titan", []string{"MEMBERS", "PVP", "HIGH_RISK"}}, "Lynx Titan/standard"},
		{Login{true, "a-b_c", []string{"SEASONAL", "MEMBERS", "DEADMAN"}}, "a-b_c/deadman-seasonal"},
		{Login{true, "Zezima", []string{"SOMETHING_NEW"}}, "Zezima/something_new"},
		{Login{true, "Zezima", []string{"A.>"}}, "/"},
		{Login{false, "Zezima", nil}, "/"},
		{Login{true, "a@b.co", nil}, "/"},
		{Login{true, "thirteen char", nil}, "/"},
		{Login{true, "__", nil}, "/"},
		{Login{true, "Zezima\n", nil}, "/"},
	} {
		if id, ok := test.login.Identity(); id.Name+"/"+id.Mode != test.want || ok != (test.want != "/") {
			t.Errorf("%+v: got %v, %t", test.login, id, ok)
		}
	}
}

var bodies = []struct {
	part       Part
	body, want string
}{
	{PartBank, `{"container":"bank","available":false,"note":"closed"}`, "unknown"},
	{PartBank, `{"available":true,"items":[]}`, "ok"},
	{PartBank, `{"available":true}`, "items is missing"},
	{PartBank, `{"available":true,"items":[{"id":1,"quantity":5}]}`, "an item's id or qty is missing"},
	{PartBank, `{"available":true,"items":[{"id":1,"qty":"secret"}]}`, "the type of /items/0/qty has changed"},
	{PartBank, `{"available":true,"items":[{"id":995,"qty":9000000000}],"tabs":7}`, "ok without /tabs"},
	{PartState, `{"loggedIn":false,"username":"Zezima"}`, "unknown"},
	{PartState, `{"loggedIn":true,"username":"secret@example.com"}`, "unknown"},
	{PartState, `{"loggedIn":true,"username":"Zezima","skills":{"Hitpoints":{"level":0,"xp":0}}}`, "unknown"},
	{PartState, `{"loggedIn":true,"username":"Zezima","skills":{"Hitpoints":{"level":50,"exp":9}}}`, "a skill's level or xp is missing"},
	{PartState, `{"loggedIn":true,"username":"Zezima","capturedAt":"secret"}`, "ok without /capturedAt"},
	{PartQuests, `{"quests":{}}`, "quests is missing"},
	{PartKills, `{"bosses":[{"name":"Nex"}]}`, "ok"},
	{PartCombatTasks, `{"tiers":[]}`, "unknown"},
	{PartExchange, `{"error":"null"}`, "offers is missing"},
	{PartFarming, `{"available":true,"patches":[{"region":"Falador"}]}`, "observedAt is missing"},
	{PartLogCatalog, `{"catalog":{"Bosses":null}}`, "ok"},
	{PartSlayer, `{}`, "unknown"},
	{PartSlayer, `null`, "it is not a JSON object"},
	{PartSlayer, `{"points":`, "it is not a JSON object"},
	{PartSlayer, `{"a":"` + strings.Repeat("x", 256<<10) + `"}`, "it is larger than 256 KiB"},
}

func TestDecode(t *testing.T) {
	for _, test := range bodies {
		_, ignored, err := Decode(test.part, []byte(test.body))
		got := "ok"
		switch {
		case errors.Is(err, ErrUnknown):
			got = "unknown"
		case err != nil:
			got = err.Error()
		case ignored != nil:
			got = "ok without " + strings.Join(ignored, " ")
		}
		if got != test.want {
			t.Errorf("%s %.100s: got %q, want %q", test.part, test.body, got, test.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, test := range bodies[:len(bodies)-1] {
		f.Add(string(test.part), []byte(test.body))
	}
	f.Fuzz(func(t *testing.T, part string, body []byte) {
		Digest(body)
		value, _, err := Decode(Part(part), body)
		if err != nil {
			return
		}
		if _, err := json.Marshal(value); err != nil {
			t.Errorf("what was accepted cannot be stored: %v", err)
		}
	})
}

func TestDigestIgnoresOnlyThePassingOfTime(t *testing.T) {
	const format = `{"capturedAt":%q,"capturedAtMs":%d,"rows":[{"name":"ageSeconds","qty":%d, "ageSeconds" : %d}]}`
	base := Digest(fmt.Appendf(nil, format, "noon", 1, 1, 1))
	if Digest(fmt.Appendf(nil, format, "midnight", 1, 1, 500)) != base {
		t.Error("time alone changed the digest")
	}
	if Digest(fmt.Appendf(nil, format, "noon", 2, 1, 1)) == base || Digest(fmt.Appendf(nil, format, "noon", 1, 2, 1)) == base {
		t.Error("a change went unnoticed")
	}
}

func TestPlaceholderIDsMatchTheGames(t *testing.T) {
	var variants struct {
		Placeholder map[int]int `json:"placeholder"`
	}
	data, err := os.ReadFile(testenv.Shared(t, "osrs/items/id-variants.json"))
	if err == nil {
		err = json.Unmarshal(data, &variants)
	}
	if err != nil {
		t.Fatal(err)
	}
	want := make([]byte, slices.Max(slices.Collect(maps.Keys(variants.Placeholder)))/8+1)
	for id := range variants.Placeholder {
		want[id/8] |= 1 << (id % 8)
	}
	if *update {
		if err := os.WriteFile("placeholders.bin", want, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(want, placeholderIDs) {
		t.Error("placeholders.bin is stale; run this test with -update")
	}
}

func TestClientSendsTheHostThatThePluginAccepts(t *testing.T) {
	forwarder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/health" {
			http.Redirect(w, r, "/secret", http.StatusFound)
			return
		}
		fmt.Fprint(w, r.Host)
	}))
	defer forwarder.Close()
	port := netip.MustParseAddrPort(forwarder.Listener.Addr().String()).Port()
	client := NewClient("localhost", port)
	defer client.Close()

	if host, err := client.Get(t.Context(), "/state"); string(host) != fmt.Sprint("127.0.0.1:", port) {
		t.Errorf("the Host was %q, %v", host, err)
	}
	if _, err := client.Health(t.Context()); err == nil || err.Error() != "the plugin answered HTTP 302" {
		t.Errorf("a redirect gave %v", err)
	}
}
