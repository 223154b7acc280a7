package oauth

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

func TestOnlyListedSafeRedirectURIsAreAllowed(t *testing.T) {
	unsafe := []string{"http://app.example/cb", "javascript:alert(1)", "cursor://x/cb", "https://app.example/cb#x", "https://claude.ai@app.example/cb", "https://clаude.example/cb", "/cb"}
	c, refusal := newClient(" Claude\u202e\n Code ", append([]string{"https://app.example/cb?a=b", "http://localhost/cb", "http://127.0.0.1:33418/"}, unsafe...))
	if refusal != nil || c.Name != "Claude Code" || label(c.Name) != "claude-code" || label("日本") != "app" {
		t.Fatalf("got %+v, %v", c, refusal)
	}
	for want, uris := range map[bool][]string{
		true:  {"https://app.example/cb?a=b", "http://localhost:5123/cb", "http://127.0.0.1:1/"},
		false: append(unsafe, "https://app.example/cb", "https://app.example:8443/cb?a=b", "http://localhost:5123/other", "http://127.0.0.1:1/cb", "http://localhost.app.example/cb", ""),
	} {
		for _, uri := range uris {
			if c.allows(uri) != want {
				t.Errorf("%q: allowed should be %t", uri, want)
			}
		}
	}
}

func TestARegistrationExpires(t *testing.T) {
	s, now := New(Config{Issuer: "https://games.example", Apps: access.NewAppStore(&access.TokenStore{}, nil, "")}), time.Now()
	s.now = func() time.Time { return now }
	answer := httptest.NewRecorder()
	s.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, registerPath, strings.NewReader(`{"redirect_uris":["https://app.example/cb"]}`)))
	var registered clientMetadata
	if err := json.Unmarshal(answer.Body.Bytes(), &registered); err != nil {
		t.Fatal(err)
	}
	start := now
	for age, want := range map[time.Duration]errorCode{time.Hour: invalidGrant, registrationLifetime + time.Second: invalidClient, -time.Hour: invalidClient} {
		now = start.Add(age)
		_, err := s.findClient(t.Context(), registered.ID)
		if dead := s.deadGrant(registered.ID).Error(); (err == nil) != (want == invalidGrant) || !strings.HasPrefix(dead, string(want)) {
			t.Errorf("after %v, the consent page gives %v, and a dead token %s", age, err, dead)
		}
	}
}

// This dials nothing.
func TestDocumentsComeOnlyFromPublicAddresses(t *testing.T) {
	own := []net.Addr{&net.IPNet{IP: net.ParseIP("11.0.0.2"), Mask: net.CIDRMask(24, 32)}, &net.IPNet{IP: net.ParseIP("2600:1::5"), Mask: net.CIDRMask(64, 128)}}
	for hosts, want := range map[string][2]bool{ // The second value is for a front whose public URL is on loopback.
		"11.0.0.1 [2600::1]":                 {true, true},
		"127.0.0.1 [::1] [::ffff:127.0.0.1]": {false, true},
		"0.0.0.0 10.0.0.1 192.168.1.1 169.254.0.1 100.64.0.1 [fd00::1] [fe80::1%eth0] [::ffff:10.0.0.1] [64:ff9b::a00:1] 11.0.0.2 [2600:1::9] name": {false, false},
	} {
		for host := range strings.FieldsSeq(hosts) {
			if got := [2]bool{checkAddress(host+":443", own, false) == nil, checkAddress(host+":443", own, true) == nil}; got != want {
				t.Errorf("%s: allowed is %v", host, got)
			}
		}
	}
	for _, id := range []string{"http://app.example/c", "https://app.example", "https://app.example/", "https://a@app.example/c", "https://app.example/a/../c", "https://app.example/c#"} {
		if isDocumentURL(id) {
			t.Errorf("%s counts as a document's URL", id)
		}
	}
}

func TestADocumentIsCheckedAndCached(t *testing.T) {
	var fetches atomic.Int64
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/plain", http.StatusFound)
			return
		}
		fmt.Fprintf(w, `{"client_id":"https://%s%s","redirect_uris":["https://app.example/cb"]%s}`, r.Host, r.URL.Path, map[string]string{
			"/chatgpt": `,"token_endpoint_auth_method":"private_key_jwt","token_endpoint_auth_methods_supported":["none","private_key_jwt"]`,
			"/keyed":   `,"token_endpoint_auth_method":"private_key_jwt"`,
			"/other":   `,"client_id":"https://app.example/c"`,
			"/large":   `,"client_name":"` + strings.Repeat("a", maxBodyBytes) + `"`,
		}[r.URL.Path])
	}))
	defer server.Close()
	d, now := newDocuments(true), time.Now()
	d.transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	for path, want := range map[string]string{
		"/plain": "<nil>", "/chatgpt": "<nil>", "/keyed": "only public clients", "/other": "client_id", "/large": "at most 16 KiB", "/moved": "status 302",
	} {
		if _, err := d.get(t.Context(), server.URL+path, now); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v", path, err)
		}
	}
	for _, c := range []struct {
		age  time.Duration
		want int64
	}{{time.Minute, 6}, {documentLifetime, 7}} {
		if _, err := d.get(t.Context(), server.URL+"/plain", now.Add(c.age)); err != nil || fetches.Load() != c.want {
			t.Errorf("after %v there were %d fetches: %v", c.age, fetches.Load(), err)
		}
	}
}
