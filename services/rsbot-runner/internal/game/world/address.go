package world

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

const (
	demoHost    = "rs-sdk-demo.fly.dev"
	answerLimit = 15 * time.Second
)

// Address says where a world is. Both fields are host:port.
type Address struct {
	// Web is the engine's web port.
	Web     string
	Gateway string
}

// ParseAddress reads the settings that name a running world. Without
// gatewayURL, the gateway is at its usual port on the engine's host.
func ParseAddress(webURL, gatewayURL string) (Address, error) {
	host, port, err := parseEndpoint("RSBOT_WORLD_URL", webURL, "http", webPort)
	if err != nil {
		return Address{}, err
	}
	address := Address{Web: net.JoinHostPort(host, port), Gateway: net.JoinHostPort(host, strconv.Itoa(gatewayPort))}
	if strings.TrimSpace(gatewayURL) != "" {
		if host, port, err = parseEndpoint("RSBOT_GATEWAY_URL", gatewayURL, "ws", gatewayPort); err != nil {
			return Address{}, err
		}
		address.Gateway = net.JoinHostPort(host, port)
	}
	return address, nil
}

// parseEndpoint reads the host and port in a setting. Its errors never quote the value, which may hold a password.
func parseEndpoint(setting, value, scheme string, usualPort int) (host, port string, err error) {
	refuse := func(why string) (string, string, error) {
		return "", "", proto.Errorf(proto.NotConfigured, "%s %s. Name your own world, as in %s://localhost:%d", setting, why, scheme, usualPort)
	}
	value = strings.TrimSpace(value)
	if !strings.Contains(value, "://") {
		value = scheme + "://" + value
	}
	u, err := url.Parse(value)
	if err != nil || u.Hostname() == "" {
		return refuse("names no host")
	}
	host, port = strings.ToLower(u.Hostname()), cmp.Or(u.Port(), strconv.Itoa(usualPort))
	number, err := strconv.ParseUint(port, 10, 16)
	switch {
	case strings.HasSuffix("."+strings.TrimRight(host, "."), "."+demoHost):
		return refuse("names rs-sdk's public demo server, on which avatars never play")
	case strings.ContainsFunc(host, func(r rune) bool { return r > '~' || r <= ' ' || r == '[' || r == ']' }):
		return refuse("has a host name that is not plain ASCII")
	case u.Scheme != "http" && u.Scheme != "ws":
		return refuse("must begin with " + scheme + "://, since TLS is not supported; use a tunnel to reach another network")
	case u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "":
		return refuse("must hold only a host and a port")
	case err != nil || number == 0:
		return refuse("has a port outside 1 to 65535")
	}
	return host, port, nil
}

// Probe checks that an rs-sdk engine and gateway answer at address.
func Probe(ctx context.Context, address Address) error {
	if err := getStatus(ctx, address.engineStatus()); err != nil {
		return proto.Errorf(proto.Unavailable, "no rs-sdk engine answers at %s: %w. Start it, or correct RSBOT_WORLD_URL", address.Web, err)
	}
	if err := getStatus(ctx, address.gatewayStatus()); err != nil {
		return proto.Errorf(proto.Unavailable, "no rs-sdk gateway answers at %s: %w. Start it, or correct RSBOT_GATEWAY_URL", address.Gateway, err)
	}
	return nil
}

func (a Address) engineStatus() string { return "http://" + a.Web + "/engine-status" }

func (a Address) gatewayStatus() string { return "http://" + a.Gateway + "/status/" + reservedName }

// getStatus checks that url answers with a status. It looks at the body, because the gateway answers 200 on any
// path.
func getStatus(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	response, err := worldapi.Get(ctx, url)
	if err == nil && (response.Code != http.StatusOK || response.Status().Status == "") {
		err = fmt.Errorf("something else is there, and answered %d without a status", response.Code)
	}
	return err
}
