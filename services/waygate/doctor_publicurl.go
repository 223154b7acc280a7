package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/web"
)

const publicURLCheck = "public URL"

// comparePublicURL reports a problem if WAYGATE_PUBLIC_URL is invalid, or differs from the running front's.
// An empty setting is no problem, because under Compose only the front has it.
func comparePublicURL(settings config.Settings, running string) []service.Finding {
	set, err := settings.PublicURL()
	switch {
	case err != nil:
		return []service.Finding{service.Outcome(publicURLCheck, "", err)}
	case set != "" && set != running:
		return []service.Finding{{
			Check: publicURLCheck, Level: service.Problem, Fix: "restart Waygate",
			Detail: "WAYGATE_PUBLIC_URL is " + set + ", and the running Waygate has " + cmp.Or(running, "none"),
		}}
	default:
		return nil
	}
}

// checkPublicURL makes the OAuth discovery requests that an app would make to WAYGATE_PUBLIC_URL, through
// whatever proxy or tunnel is there.
func checkPublicURL(ctx context.Context, origin string) []service.Finding {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout/2) // The later checks need the other half of the time.
	defer cancel()
	if err := discover(ctx, origin); err != nil {
		return []service.Finding{{
			Check: publicURLCheck, Level: service.Problem, Detail: err.Error(),
			Fix: "make the proxy or tunnel pass every path to the front, with no sign-in or bot check of its own; see docs/guides/remote.md",
		}}
	}
	findings := []service.Finding{{Check: publicURLCheck, Detail: "apps can find how to sign in at " + origin + "/mcp"}}
	public, _ := url.Parse(origin)                                                // The front has checked it.
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", public.Hostname()) // It has just been reached.
	if reason := whyHostedAppsFail(public, addresses); reason != "" {
		findings = append(findings, service.Finding{Check: publicURLCheck, Level: service.Note, Detail: reason})
	}
	return findings
}

// discover checks the protected resource's metadata, the authorization server's metadata and the
// WWW-Authenticate challenge.
func discover(ctx context.Context, origin string) error {
	var metadata struct {
		Resource string `json:"resource"`
		Issuer   string `json:"issuer"`
	}
	resourceMetadata := origin + "/.well-known/oauth-protected-resource/mcp"
	for _, address := range []string{resourceMetadata, origin + "/.well-known/oauth-authorization-server"} {
		response, err := fetchExpecting(ctx, http.MethodGet, address, http.StatusOK)
		if err != nil {
			return err
		}
		if json.Unmarshal(response.Body, &metadata) != nil {
			return fmt.Errorf("%s answers with something other than JSON", address)
		}
	}
	if metadata.Issuer != origin || metadata.Resource != origin+"/mcp" {
		return fmt.Errorf("the metadata at %s names the issuer %.100q and the resource %.100q, so another server answers there", origin, metadata.Issuer, metadata.Resource)
	}
	response, err := fetchExpecting(ctx, http.MethodPost, origin+"/mcp", http.StatusUnauthorized)
	if err == nil && !strings.Contains(response.Header.Get("WWW-Authenticate"), resourceMetadata) {
		return fmt.Errorf("%s/mcp answers without Waygate's WWW-Authenticate header", origin)
	}
	return err
}

// fetchExpecting makes a request, and fails unless the response has the given status. It follows no
// redirect, because a redirect would turn an app's POST into a GET.
func fetchExpecting(ctx context.Context, method, address string, status int) (web.Response, error) {
	response, err := web.Fetch(ctx, http.DefaultTransport, method, address, nil, 64<<10)
	switch {
	case response.Status != 0 && response.Status != status:
		err = fmt.Errorf("%s answers with the status %d, and an app needs %d", address, response.Status, status)
	case err != nil:
		err = fmt.Errorf("cannot reach %s from here: %w", address, err)
	}
	return response, err
}

// whyHostedAppsFail returns why claude.ai could not connect to a URL whose name has these addresses, or "" if it could.
func whyHostedAppsFail(public *url.URL, addresses []netip.Addr) string {
	switch {
	case slices.ContainsFunc(addresses, func(ip netip.Addr) bool { return !web.IsPublic(ip) }):
		return fmt.Sprintf("from here, %s has a private address; claude.ai and ChatGPT connect from the internet, and need a public one there", public.Hostname())
	case len(addresses) > 0 && !slices.ContainsFunc(addresses, func(ip netip.Addr) bool { return ip.Unmap().Is4() }):
		return fmt.Sprintf("%s has no IPv4 address, which claude.ai needs", public.Hostname())
	case public.Port() != "":
		return "claude.ai is reported to connect only to port 443"
	default:
		return ""
	}
}
