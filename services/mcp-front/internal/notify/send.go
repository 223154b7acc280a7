package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/discord"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/telegram"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/email/smtp"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/push/gotify"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/push/ntfy"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/push/pushover"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/specialized/generic"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"
	"github.com/nicholas-fedor/shoutrrr/pkg/util/jsonclient"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/plaintext"
)

// message is what a destination is sent.
type message struct {
	title, body string
	// link is opened by a tap, where the destination can do that. The body has it too.
	link     string
	priority priority
}

type priority int

const (
	low priority = iota - 1
	normal
	high
)

var discordWebhookPath = regexp.MustCompile(`^/api(?:/v\d+)?/webhooks/(\d+)/([^/]+)/?$`)

// toServiceURL turns the addresses that people copy from ntfy, Discord or a webhook's receiver into shoutrrr's form.
func toServiceURL(u *url.URL) *url.URL {
	scheme := strings.TrimPrefix(u.Scheme, generic.Scheme+"+")
	if scheme != "http" && scheme != "https" {
		return u
	}
	host, webhook := u.Hostname(), discordWebhookPath.FindStringSubmatch(u.Path)
	switch {
	case u.Scheme == scheme && host == "ntfy.sh":
		u.Scheme = ntfy.Scheme
	case u.Scheme == scheme && webhook != nil && (host == "discord.com" || host == "discordapp.com"):
		return &url.URL{Scheme: discord.Scheme, User: url.User(webhook[2]), Host: webhook[1], RawQuery: u.RawQuery}
	default:
		if u.Scheme = generic.Scheme; scheme == "http" {
			u.RawQuery = strings.TrimPrefix(u.RawQuery+"&disabletls=yes", "&")
		}
	}
	return u
}

// open checks the destination's URL, and returns a function that sends a message to it through
// client. It makes a new service each time, because some keep one message's title for the next.
//
// It uses shoutrrr's services without its router, which hides why a URL is wrong and leaks a goroutine at each time-out.
func (d Destination) open(client *http.Client, m message) (send func() error, err error) {
	u := *d.url // Some services change it.
	params := types.Params{"title": m.title}
	setPriority := func(lowValue, normalValue, highValue string) {
		if !u.Query().Has("priority") {
			params["priority"] = map[priority]string{low: lowValue, normal: normalValue, high: highValue}[m.priority]
		}
	}
	var service types.Service
	switch u.Scheme {
	case ntfy.Scheme:
		s := &ntfy.Service{}
		service, err = s, s.Initialize(&u, nil)
		if !s.Config.DisableTLSVerification { // Only the service's own client can skip TLS verification.
			s.SetHTTPClient(client)
		}
		setPriority("low", "default", "high")
		if m.link != "" {
			params["click"] = m.link
		}
	case discord.Scheme:
		s := &discord.Service{}
		if service, err = s, s.Initialize(&u, nil); s.Config.JSON {
			err = errors.New("raw JSON is not supported, because a player's text would become the payload")
		}
		s.HTTPClient, s.Config.SplitLines = client, false
	case telegram.Scheme:
		s := &telegram.Service{}
		return func() error { return sendTelegram(client, s.Config, m) }, s.Initialize(&u, nil)
	case gotify.Scheme:
		s := &gotify.Service{}
		if service, err = s, s.Initialize(&u, nil); err == nil {
			s.GetHTTPClient().Transport.(*http.Transport).DisableKeepAlives = true
		}
		setPriority("1", "5", "8")
	case pushover.Scheme:
		s := &pushover.Service{}
		service, err = s, s.Initialize(&u, nil)
		s.Client = client
		setPriority("-1", "0", "1")
	case smtp.Scheme:
		s := &smtp.Service{}
		service, err = s, s.Initialize(&u, nil)
	case generic.Scheme:
		s := &generic.Service{}
		if service, err = s, s.Initialize(&u, nil); s.Config.Template == "" {
			s.Config.Template = generic.JSONTemplate // Plain text would lose the title.
		}
		if m.link != "" {
			params["url"] = m.link
		}
	default:
		return nil, errors.New("its scheme must be ntfy, discord, telegram, gotify, pushover, smtp, generic, https or http")
	}
	return func() error { return service.Send(m.body, &params) }, err
}

// sendTelegram stands in for the service's own Send, which reports success when Telegram cannot be reached.
// It sends plain text, whatever the URL's parsemode.
func sendTelegram(client *http.Client, config *telegram.Config, m message) error {
	for _, chat := range config.Chats {
		id, topic, _ := strings.Cut(chat, ":")
		payload := telegram.SendMessagePayload{
			ID: id, Text: m.title + "\n" + m.body, DisablePreview: true, DisableNotification: !config.Notification || m.priority == low,
		}
		if thread, err := strconv.Atoi(topic); err == nil {
			payload.MessageThreadID = &thread
		}
		if err := jsonclient.NewWithHTTPClient(client).Post("https://api.telegram.org/bot"+config.Token+"/sendMessage", payload, &struct{}{}); err != nil {
			return err
		}
	}
	return nil
}

// maxOpenSends caps the sends to one destination that have not returned. The email and webhook
// services cannot be cancelled, so each holds a goroutine for as long as its server hangs.
const maxOpenSends = 4

// sender sends to one destination.
type sender struct {
	Destination
	transport http.RoundTripper
	slots     chan struct{}
	// last is the outcome of the last send. Before the first, it has no error.
	last atomic.Pointer[admin.NotificationTest]
}

// record makes an error, or its absence, the last outcome.
func (s *sender) record(err error) {
	outcome := admin.NotificationTest{Destination: s.String()}
	if err != nil {
		outcome.Error = err.Error()
	}
	s.last.Store(&outcome)
}

func newSender(d Destination, transport http.RoundTripper) *sender {
	s := &sender{Destination: d, transport: transport, slots: make(chan struct{}, maxOpenSends)}
	s.record(nil)
	return s
}

// send returns when the message is delivered or ctx ends. Its error holds none of the URL's secrets.
func (s *sender) send(ctx context.Context, m message) (err error) {
	defer func() { s.record(err) }()
	send, err := s.open(&http.Client{Transport: boundTransport{ctx, s.transport}}, m)
	if err != nil {
		return s.redact(err)
	}
	select {
	case s.slots <- struct{}{}:
	default:
		return fmt.Errorf("it has not answered the last %d messages", maxOpenSends)
	}
	done := make(chan error, 1)
	go func() {
		defer func() { <-s.slots }()
		done <- send()
	}()
	select {
	case err := <-done:
		return s.redact(err)
	case <-ctx.Done():
		return errors.New("it did not answer in time")
	}
}

// boundTransport ends requests with a context, since shoutrrr takes none.
type boundTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t boundTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	return t.next.RoundTrip(r.WithContext(t.ctx))
}

var quotedURL = regexp.MustCompile(`"?[a-z+]+://[^\s"]*"?`)

// redact returns an error without any URL, and without any part of this one that can be a secret.
// shoutrrr's errors quote both. The cause is not wrapped, so nothing can print it later.
func (d Destination) redact(err error) error {
	if err == nil {
		return nil
	}
	const shortestSecret, maxBytes = 4, 300
	password, _ := d.url.User.Password()
	secrets := append(strings.Split(d.url.Path, "/"), d.url.User.Username(), password)
	for _, values := range d.url.Query() {
		secrets = append(secrets, values...)
	}
	switch d.url.Scheme {
	case pushover.Scheme, discord.Scheme, generic.Scheme: // Some receivers of webhooks give each one a secret host name.
		secrets = append(secrets, d.url.Hostname())
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // One may contain another.
	text := quotedURL.ReplaceAllString(err.Error(), "[URL]")
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return errors.New(plaintext.Clip(strings.Join(strings.Fields(text), " "), maxBytes))
}
