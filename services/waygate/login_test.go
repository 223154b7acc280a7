package main

import (
	"fmt"
	"image"
	"image/color"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	qr "github.com/piglig/go-qr"
)

func TestTheQRCodeReadsBackAsTheLink(t *testing.T) {
	const link, scale = "https://games.example.org/-/login/ABCDEFGHIJKLMNOPQRSTUVWXYZ", 4
	text, err := drawQRCode(link, false)
	if err != nil {
		t.Fatal(err)
	}
	// This is the picture of a dark terminal.
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	screen := image.NewGray(image.Rect(0, 0, len([]rune(lines[0]))*scale, len(lines)*2*scale))
	for y := range screen.Rect.Dy() {
		line := []rune(lines[y/scale/2])
		for x := range screen.Rect.Dx() {
			if strings.ContainsRune([]string{"█▀", "█▄"}[y/scale%2], line[x/scale]) {
				screen.Set(x, y, color.White)
			}
		}
	}
	if got, err := qr.Decode(screen); got != link {
		t.Errorf("read %q, %v from:\n%s", got, err, text)
	}
}

func TestDoctorNamesWhatIsWrongWithThePublicURL(t *testing.T) {
	for want, serve := range map[string]http.HandlerFunc{
		"the status 302":  func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/sign-in", http.StatusFound) },
		"other than JSON": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"another server":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"issuer":"https://other.example"}`) },
		"WWW-Authenticate": func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				w.WriteHeader(http.StatusUnauthorized)
			}
			fmt.Fprintf(w, `{"issuer":"http://%s","resource":"http://%[1]s/mcp"}`, r.Host)
		},
	} {
		proxy := httptest.NewServer(serve)
		if got := fmt.Sprint(checkPublicURL(t.Context(), proxy.URL)); !strings.Contains(got, want) {
			t.Errorf("want %q in %s", want, got)
		}
		proxy.Close()
	}
	for _, c := range [][3]string{{"a.example", "100.64.0.1", "private"}, {"a.example", "2600::1", "IPv4"}, {"a.example:8443", "11.0.0.1", "443"}, {"a.example", "11.0.0.1", ""}} {
		if got := whyHostedAppsFail(&url.URL{Host: c[0]}, []netip.Addr{netip.MustParseAddr(c[1])}); !strings.Contains(got, c[2]) || (got == "") != (c[2] == "") {
			t.Errorf("%v gives %q", c, got)
		}
	}
}
