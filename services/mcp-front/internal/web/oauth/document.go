package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/version"
	"github.com/waygate/waygate/internal/web"
)

const (
	fetchTimeout       = 5 * time.Second
	documentLifetime   = 10 * time.Minute
	maxCachedDocuments = 128
)

var errPrivateAddress = errors.New("its address is private, or this machine's own")

// documents fetches and caches client ID metadata documents: an app's client id is the URL of its
// metadata. Only the consent page fetches one, so a stranger cannot make the front send a request.
type documents struct {
	transport *http.Transport

	mu     sync.Mutex
	cached map[string]cachedDocument
}

type cachedDocument struct {
	client  client
	expires time.Time
}

// newDocuments returns a fetcher that reaches only public addresses. With
// onLoopback, for a front whose own public URL is there, it also reaches loopback.
func newDocuments(onLoopback bool) *documents {
	// Control sees the very address that is about to be dialed, so DNS cannot change it after the check.
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		own, err := net.InterfaceAddrs()
		if err != nil {
			return fmt.Errorf("list this machine's addresses: %w", err)
		}
		return checkAddress(address, own, onLoopback)
	}}
	// The transport has no Proxy, because a proxy would dial in its place.
	return &documents{cached: map[string]cachedDocument{}, transport: &http.Transport{DialContext: dialer.DialContext, MaxResponseHeaderBytes: 64 << 10}}
}

// checkAddress returns errPrivateAddress unless a document may be fetched from an IP address and port.
func checkAddress(address string, own []net.Addr, allowLoopback bool) error {
	target, _ := netip.ParseAddrPort(address) // A malformed one gives the zero address, which is not public.
	if ip := target.Addr().Unmap(); allowLoopback && ip.IsLoopback() || web.IsPublic(ip) && !web.IsAmong(own, ip) {
		return nil
	}
	return errPrivateAddress
}

// isDocumentURL reports whether a client id is an HTTPS URL with a path, as that of a document must be.
func isDocumentURL(id string) bool {
	withoutQuery, _, _ := strings.Cut(id, "?")
	_, path, ok := config.SplitOrigin(withoutQuery)
	segments := strings.Split(path, "/")
	return ok && strings.HasPrefix(id, "https://") && len(id) <= maxClientIDBytes && !strings.Contains(id, "#") &&
		len(path) > 1 && !slices.Contains(segments, ".") && !slices.Contains(segments, "..")
}

func (d *documents) get(ctx context.Context, id string, now time.Time) (client, error) {
	d.mu.Lock()
	cached := d.cached[id]
	d.mu.Unlock()
	if now.Before(cached.expires) {
		return cached.client, nil
	}
	metadata, err := d.fetch(ctx, id)
	switch {
	case err != nil:
		return client{}, err
	case metadata.ID != id:
		return client{}, errors.New("its client_id is not that address")
	case metadata.AuthMethod != "" && metadata.AuthMethod != authMethodNone && !slices.Contains(metadata.AuthMethods, authMethodNone):
		return client{}, errors.New("it needs client authentication, and Waygate has only public clients")
	}
	c, refusal := newClient(metadata.Name, metadata.RedirectURIs)
	if refusal != nil {
		return client{}, errors.New(refusal.Description)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.cached) >= maxCachedDocuments {
		clear(d.cached)
	}
	d.cached[id] = cachedDocument{c, now.Add(documentLifetime)}
	return c, nil
}

func (d *documents) fetch(ctx context.Context, address string) (metadata clientMetadata, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	header := http.Header{"Accept": {"application/json"}, "User-Agent": {"Waygate/" + version.String()}}
	response, err := web.Fetch(ctx, d.transport, http.MethodGet, address, header, maxBodyBytes)
	if err != nil {
		return metadata, withoutAddresses(err)
	}
	if response.Status != http.StatusOK {
		return metadata, fmt.Errorf("its server answered with the status %d", response.Status)
	}
	if json.Unmarshal(response.Body, &metadata) != nil {
		return metadata, fmt.Errorf("it is not a JSON object of client metadata, of at most %d KiB", maxBodyBytes>>10)
	}
	return metadata, nil
}

// withoutAddresses returns the cause of a failed request. It leaves out what a name resolves to,
// and which server resolves it, because a friend could map the home network with those.
func withoutAddresses(err error) error {
	if _, unresolved := errors.AsType[*net.DNSError](err); unresolved {
		return errors.New("its host name cannot be resolved")
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Err
	}
	return err
}
