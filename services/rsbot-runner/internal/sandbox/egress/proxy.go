package egress

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
)

// Proxy returns an HTTP proxy, for CONNECT and for plain HTTP, that reaches only what is allowed.
// onRefused may be nil. Its host is the avatar's own text, and may have a port.
func Proxy(allowed List, onRefused func(host string)) http.Handler {
	return newProxy(realNetwork.listedDialer(allowed), onRefused)
}

type proxy struct {
	dial      dialFunc
	onRefused func(host string)
	plain     *httputil.ReverseProxy
}

func newProxy(dial dialFunc, onRefused func(host string)) *proxy {
	p := &proxy{dial: dial, onRefused: onRefused}
	p.plain = &httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {}, // The request names its own target.
		// Keep-alives are off, so that no idle connection is left to close when a sandbox ends.
		Transport:    &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: 64 << 10},
		ErrorHandler: p.fail,
		ErrorLog:     slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug),
	}
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	case r.URL.Scheme == "http" && r.URL.Host != "":
		p.plain.ServeHTTP(w, r)
	default:
		http.Error(w, "This is a proxy: send CONNECT, or a request for a whole http:// URL.", http.StatusBadRequest)
	}
}

// tunnel serves a CONNECT request.
func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	server, err := p.dial(r.Context(), "tcp", r.URL.Host)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer client.Close()
	defer context.AfterFunc(r.Context(), func() { server.Close() })()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	// Copy errors are ignored, because both ends see the tunnel close.
	go func() {
		early := io.LimitReader(buffered, int64(buffered.Reader.Buffered()))
		_, _ = io.Copy(server, io.MultiReader(early, client))
		if tcp, ok := server.(*net.TCPConn); ok {
			_ = tcp.CloseWrite()
		}
	}()
	_, _ = io.Copy(client, server)
}

func (p *proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	if !errors.Is(err, ErrRefused) {
		// The error is not shown, because it could name the host's DNS resolver.
		http.Error(w, "Waygate could not reach that host.", http.StatusBadGateway)
		return
	}
	if p.onRefused != nil {
		p.onRefused(r.URL.Host[:min(len(r.URL.Host), maxHostBytes)])
	}
	http.Error(w, err.Error(), http.StatusForbidden)
}
