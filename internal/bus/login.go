package bus

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/config"
)

// unencrypted is the URL path that allows a password to be sent over the network without TLS.
const unencrypted = "unencrypted"

var pinPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// The URL is left out of these messages because it holds a password.
var (
	errBadURL = errors.New("NATS_URL is not valid: expected tls://user:password@host:port/pin, as `waygate join` prints it")
	errBadPin = errors.New("NATS_URL is not valid: the pin after the port should have 64 hexadecimal digits; copy the whole line from `waygate join` again")
)

// ErrWrongPin means that the server's key is not the one that the URL pins.
var ErrWrongPin = errors.New("the server's certificate is not the one that the login pins, so the password was not sent: " +
	"check the address, and if the hub's data folder was replaced, get a new login with `waygate join`")

// Pin identifies a certificate by the SHA-256 of its public key.
func Pin(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return hex.EncodeToString(sum[:])
}

// LoginURL builds a NATS_URL. Its scheme is tls unless addr is on this machine. Other NATS clients ignore
// the pin, and without that scheme they would send the password unencrypted.
func LoginURL(user, password, addr, pin string) string {
	u := url.URL{Scheme: "tls", User: url.UserPassword(user, password), Host: addr, Path: pin}
	if config.IsLoopback(u.Hostname()) {
		u.Scheme = "nats"
	}
	return u.String()
}

// Login is a parsed NATS_URL: one server, or a cluster's, separated by commas.
type Login struct {
	User string
	// Loopback is true when every server is on this machine.
	Loopback bool

	password, token string
	servers         []string // These URLs have no secrets in them, so they can be logged.
	pins            []string
	inClear         bool
}

// ParseLogin reads a NATS_URL.
func ParseLogin(hubURL string) (Login, error) {
	login := Login{Loopback: true}
	for text := range strings.SplitSeq(hubURL, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return Login{}, errBadURL
		}
		if err := login.add(u); err != nil {
			return Login{}, err
		}
	}
	return login, nil
}

func (l *Login) add(u *url.URL) error {
	if password, ok := u.User.Password(); ok {
		l.User, l.password = u.User.Username(), password
	} else if u.User != nil {
		l.token = u.User.Username()
	}
	switch path := strings.Trim(u.Path, "/"); {
	case path == unencrypted:
		l.inClear, u.Path = true, ""
	case pinPattern.MatchString(path):
		l.pins, u.Path = append(l.pins, path), ""
	case path != "" && !strings.HasPrefix(u.Scheme, "ws"):
		return errBadPin
	}
	u.User = nil
	l.servers = append(l.servers, u.String())
	l.Loopback = l.Loopback && config.IsLoopback(u.Hostname())
	return nil
}

func (l Login) options(onWrongPin func()) (options []nats.Option) {
	if l.User != "" {
		options = append(options, nats.UserInfo(l.User, l.password), nats.Name(l.User), nats.CustomInboxPrefix(Inbox(l.User)))
	} else if l.token != "" {
		options = append(options, nats.Token(l.token))
	}
	switch {
	case len(l.pins) > 0:
		checkPin := func(state tls.ConnectionState) error {
			if slices.Contains(l.pins, Pin(state.PeerCertificates[0])) {
				return nil
			}
			onWrongPin()
			return ErrWrongPin
		}
		// The pin is checked instead of the host name and the certificate authority.
		return append(options, nats.Secure(&tls.Config{MinVersion: tls.VersionTLS13, InsecureSkipVerify: true, VerifyConnection: checkPin}))
	case l.inClear || l.User == "" && l.token == "":
		return options
	case l.Loopback:
		// Servers that a cluster advertises are ignored, because they would get the password without TLS.
		return append(options, nats.IgnoreDiscoveredServers())
	default:
		return append(options, nats.Secure(&tls.Config{MinVersion: tls.VersionTLS12}))
	}
}
