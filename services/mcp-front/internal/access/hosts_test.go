package access

import (
	"net/http"
	"testing"
)

// The library checks Host only on loopback, which leaves a container unguarded.
func TestHostsBeyondLoopback(t *testing.T) {
	hosts, err := NewHosts([]string{"games.example"}, "", false)
	if err != nil || hosts.Private() {
		t.Fatalf("private %t, %v", hosts.Private(), err)
	}
	for _, c := range []struct {
		host, origin string
		allowed      bool
	}{
		{"192.0.2.7:8770", "", true},
		{"[2001:db8::1]:8770", "http://[2001:db8::1]:8770", true},
		{"localhost:8770", "http://127.0.0.1:8770", true},
		{"GAMES.example.", "https://games.example", true},
		{"rebound.example:8770", "", false},
		{"rebound.example:8770", "http://rebound.example:8770", false},
		{"games.example.evil.example", "", false},
		{"localhost.evil.example", "", false},
		{"192.0.2.7:8770", "http://192.0.2.8:8770", false},
		{"192.0.2.7:8770", "http://192.0.2.7:3000", false},
		{"", "", false},
	} {
		err := hosts.Check(&http.Request{Host: c.host, Header: http.Header{"Origin": {c.origin}}})
		if (err == nil) != c.allowed {
			t.Errorf("Host %q, Origin %q: %v", c.host, c.origin, err)
		}
	}
	if _, err := NewHosts([]string{"*"}, "", false); err == nil {
		t.Error("a wildcard was accepted")
	}
}
