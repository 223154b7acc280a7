package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/waygate/waygate/internal/testenv"
)

func list(t *testing.T, entries ...string) List {
	t.Helper()
	l, err := ParseList(entries)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestListAllowsWhatItNames(t *testing.T) {
	l := list(t, " Example.COM. ", "", "*.cdn.test", "api.test:8443", "[fd00::1]:81", "fd00::2", "10.0.0.5")
	for address, want := range map[string]bool{
		"example.com:443": true, "EXAMPLE.com.:80": true, "example.com:22": false, "www.example.com:443": false,
		"a.b.cdn.test:443": true, "cdn.test:443": false, "badcdn.test:443": false, "a.cdn.test.bad.test:443": false,
		"api.test:8443": true, "api.test:443": false, "[fd00:0::1]:81": true, "[fd00::2]:443": true,
		"[::ffff:10.0.0.5]:80": true, "10.5:80": false, "a b.cdn.test:443": false, "[fd00::9%.cdn.test]:443": false,
	} {
		host, port, ok := splitAddress(address)
		if got := ok && l.allows(host, port); got != want {
			t.Errorf("%s: allowed is %v", address, got)
		}
	}
}

func TestBadEntriesAreNamed(t *testing.T) {
	for _, entry := range []string{"*", "*.", "https://example.com", "example.com/x", "a.test b.test", "a.test:0", "a.test:70000", ":80", "a.*.test", "*.10.0.0.1", "10.0.0.0/8"} {
		if _, err := ParseList([]string{entry}); err == nil || !strings.Contains(err.Error(), entry) {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}

func FuzzParseList(f *testing.F) {
	f.Add("*.example.com:8443")
	f.Add("[::ffff:1.2.3.4]")
	f.Fuzz(func(t *testing.T, entry string) {
		l, _ := ParseList([]string{entry})
		for _, r := range l.rules {
			if again, ok := canonicalHost(r.host); !ok || again != r.host {
				t.Errorf("%q became %q, which no request can match", entry, r.host)
			}
		}
	})
}

// pretendNetwork records what is asked of it, and leads every connection to one server of the test's own.
type pretendNetwork struct {
	server *httptest.Server
	mu     sync.Mutex
	asked  []string
}

var pretendNames = map[string][]string{
	"example.com": {"11.0.0.1"},
	"lan.test":    {"10.0.0.5"},
	"mixed.test":  {"127.0.0.1", "::ffff:11.0.0.2"},
	"self.test":   {"11.0.0.9", "2600::77"},
}

func (p *pretendNetwork) note(what string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked = append(p.asked, what)
}

func (p *pretendNetwork) expect(t *testing.T, want ...string) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Equal(p.asked, want) {
		t.Errorf("the network saw %q, want %q", p.asked, want)
	}
}

func pretend(t *testing.T, start func(http.Handler) *httptest.Server) (*pretendNetwork, network) {
	p := &pretendNetwork{server: start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "hello from ", r.Host, r.Header.Get("Proxy-Authorization"), r.Header.Get("X-Forwarded-For"))
	}))}
	t.Cleanup(p.server.Close)
	return p, network{
		resolve: func(_ context.Context, _, host string) (ips []netip.Addr, _ error) {
			p.note(host)
			for _, address := range pretendNames[host] {
				ips = append(ips, netip.MustParseAddr(address))
			}
			return ips, nil
		},
		connect: func(_ context.Context, _, address string) (net.Conn, error) {
			p.note(address)
			return net.Dial("tcp", p.server.Listener.Addr().String())
		},
		ownAddresses: func() ([]net.Addr, error) {
			return []net.Addr{
				&net.IPNet{IP: net.ParseIP("11.0.0.9"), Mask: net.CIDRMask(24, 32)},
				&net.IPNet{IP: net.ParseIP("2600::1"), Mask: net.CIDRMask(64, 128)},
			}, nil
		},
	}
}

func TestDialerReachesPrivateAddressesOnlyWhenTrusted(t *testing.T) {
	for _, c := range []struct{ host, trusted, reached string }{
		{"example.com", "", "11.0.0.1:81"},
		{"mixed.test", "", "11.0.0.2:81"},
		{"self.test", "", ""},
		{"lan.test", "", ""},
		{"lan.test", "lan.test:82", ""},
		{"lan.test", "lan.test:81", "10.0.0.5:81"},
		{"lan.test", "10.0.0.5:81", "10.0.0.5:81"},
	} {
		p, n := pretend(t, httptest.NewServer)
		conn, err := n.providerDialer(list(t, c.trusted))(t.Context(), "tcp", c.host+":81")
		if err == nil {
			conn.Close()
		} else if !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "RSBOT_PRIVATE_PROVIDERS") {
			t.Errorf("%+v: %v", c, err)
		}
		p.expect(t, strings.Fields(c.host+" "+c.reached)...)
	}
}

func TestRealDialerGuardsLoopback(t *testing.T) {
	p, _ := pretend(t, httptest.NewServer)
	address := p.server.Listener.Addr().String()
	if _, err := Dialer(List{})(t.Context(), "tcp", address); !errors.Is(err, ErrRefused) {
		t.Errorf("untrusted: %v", err)
	}
	conn, err := Dialer(list(t, address))(t.Context(), "tcp", address)
	if err != nil {
		t.Fatalf("trusted: %v", err)
	}
	conn.Close()
}

func TestProxyPassesOnlyListedHosts(t *testing.T) {
	for _, c := range []struct {
		url, allowed string
		passes       bool
		asked        string
	}{
		{"http://example.com", "example.com", true, "example.com 11.0.0.1:80"},
		{"https://example.com", "example.com", true, "example.com 11.0.0.1:443"},
		{"http://example.com", "", false, ""},
		{"https://example.com", "", false, ""},
		{"https://example.com:22", "example.com", false, ""},
		{"http://lan.test", "lan.test", false, "lan.test"},
		{"https://lan.test", "*.test", false, "lan.test"},
		{"http://lan.test", "lan.test 10.0.0.5", true, "lan.test 10.0.0.5:80"},
	} {
		t.Run(c.url+" with "+c.allowed, func(t *testing.T) {
			start := httptest.NewServer
			if strings.HasPrefix(c.url, "https") {
				start = httptest.NewTLSServer
			}
			p, n := pretend(t, start)
			refused := make(chan string, 1)
			proxy := httptest.NewServer(newProxy(n.listedDialer(list(t, strings.Fields(c.allowed)...)), func(host string) { refused <- host }))
			defer proxy.Close()
			transport := p.server.Client().Transport.(*http.Transport).Clone()
			transport.DialContext = nil
			transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.Listener.Addr().String(), User: url.User("u")})
			defer transport.CloseIdleConnections()

			var body []byte
			response, err := (&http.Client{Transport: transport}).Get(c.url)
			if err == nil {
				defer response.Body.Close()
				body, _ = io.ReadAll(response.Body)
			}
			_, host, _ := strings.Cut(c.url, "//")
			if passed := string(body) == "hello from "+host; passed != c.passes {
				t.Fatalf("got %q, %v", body, err)
			}
			if !c.passes && !strings.HasPrefix(testenv.Receive(t, "the refusal", refused), host) {
				t.Error("the refusal names another host")
			}
			p.expect(t, strings.Fields(c.asked)...)
		})
	}
}

func TestTunnelCarriesBytesSentWithItsRequest(t *testing.T) {
	_, n := pretend(t, httptest.NewServer)
	proxy := httptest.NewServer(newProxy(n.listedDialer(list(t, "example.com")), nil))
	defer proxy.Close()
	conn, err := net.Dial("tcp", proxy.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, "CONNECT example.com:80 HTTP/1.1\r\n\r\nGET / HTTP/1.0\r\nHost: early\r\n\r\n")
	if got, _ := io.ReadAll(conn); !strings.HasSuffix(string(got), "hello from early") {
		t.Errorf("got %q", got)
	}
}
