package setup

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/web"
)

// PortalSettings are the settings of the owners' web site.
type PortalSettings struct {
	Addr string `env:"RSBOT_ADDR" envDefault:"127.0.0.1:8771"`
	// PublicURL is where people reach the portal. Empty means at Addr.
	PublicURL      string `env:"RSBOT_PUBLIC_URL"`
	TrustedProxies List   `env:"RSBOT_TRUSTED_PROXIES" envDefault:"127.0.0.1,::1"`
	// MCPURL is where owners reach the front, for the line that goes with a new token.
	MCPURL  string `env:"RSBOT_MCP_URL" envDefault:"http://127.0.0.1:8770/mcp"`
	Discord DiscordSettings
}

// DiscordSettings say whether people can sign in with Discord, and who.
type DiscordSettings struct {
	ClientID      string `env:"DISCORD_CLIENT_ID"`
	ClientSecret  string `env:"DISCORD_CLIENT_SECRET"`
	AllowedUsers  List   `env:"DISCORD_ALLOWED_USERS"`
	AllowedGuilds List   `env:"DISCORD_ALLOWED_GUILDS"`
	// Operators are allowed in without being listed again.
	Operators List   `env:"DISCORD_OPERATORS"`
	URL       string `env:"DISCORD_URL" envDefault:"https://discord.com"`
}

// List is a setting whose entries are separated by commas or spaces.
type List []string

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *List) UnmarshalText(text []byte) error {
	*l = strings.FieldsFunc(string(text), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	return nil
}

// Check returns every mistake in the settings, each with its fix.
func (s PortalSettings) Check() error {
	_, urlErr := s.URL()
	_, proxiesErr := s.Proxies()
	var mcpErr error
	if u, ok := config.ParseWebURL(s.MCPURL); !ok || u.Hostname() == "" || u.User != nil { // Every owner is shown this address.
		mcpErr = errors.New("RSBOT_MCP_URL is not a web address without a password: write it like https://waygate.example.org/mcp")
	}
	return errors.Join(urlErr, proxiesErr, mcpErr, s.Discord.check())
}

// URL returns where people reach the portal, as a browser writes an origin.
func (s PortalSettings) URL() (*url.URL, error) {
	host, port, err := net.SplitHostPort(s.Addr)
	if err != nil {
		return nil, fmt.Errorf("RSBOT_ADDR is %q: write a host and a port, like 127.0.0.1:8771", s.Addr)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return parseOrigin("RSBOT_PUBLIC_URL", cmp.Or(s.PublicURL, "http://"+net.JoinHostPort(host, port)))
}

// Proxies parses RSBOT_TRUSTED_PROXIES.
func (s PortalSettings) Proxies() (web.TrustedProxies, error) {
	proxies, err := web.ParseTrustedProxies(s.TrustedProxies)
	if err != nil {
		return nil, fmt.Errorf("RSBOT_TRUSTED_PROXIES: %w", err)
	}
	return proxies, nil
}

// parseOrigin reads a setting that must hold only a scheme and a host. It drops the scheme's usual port, as
// browsers do.
func parseOrigin(setting, text string) (*url.URL, error) {
	origin, path, ok := config.SplitOrigin(text)
	if !ok {
		return nil, fmt.Errorf("%s is not a web address with only a scheme and an ASCII host: write it like https://avatars.example.org", setting)
	}
	if strings.Trim(path, "/") != "" {
		return nil, fmt.Errorf("%s is %q, but it needs a host to itself: leave out all that follows %s", setting, text, origin)
	}
	return url.Parse(origin)
}

// Enabled reports whether people can sign in with Discord.
func (d DiscordSettings) Enabled() bool { return d.ClientID != "" }

// Admits reports whether the user, who is in those guilds, may use the portal.
func (d DiscordSettings) Admits(id string, guilds []string) bool {
	inAllowedGuild := slices.ContainsFunc(guilds, func(guild string) bool { return slices.Contains(d.AllowedGuilds, guild) })
	return inAllowedGuild || slices.Contains(d.AllowedUsers, id) || slices.Contains(d.Operators, id)
}

func (d DiscordSettings) check() error {
	allowsAnyone := len(d.AllowedUsers)+len(d.AllowedGuilds)+len(d.Operators) > 0
	switch {
	case !d.Enabled() && d.ClientSecret == "" && !allowsAnyone:
		return nil
	case !d.Enabled():
		return errors.New("DISCORD_CLIENT_ID is not set, though other DISCORD_ settings are: copy it from your Discord application's OAuth2 page, or unset them all")
	case !IsDiscordID(d.ClientID):
		return errors.New("DISCORD_CLIENT_ID is not a Discord id: copy the number under Client ID on your Discord application's OAuth2 page")
	case d.ClientSecret == "":
		return errors.New("DISCORD_CLIENT_SECRET is not set, though DISCORD_CLIENT_ID is: copy it from your Discord application's OAuth2 page")
	case !allowsAnyone:
		return errors.New("Discord sign-in would let nobody in: set DISCORD_OPERATORS, DISCORD_ALLOWED_USERS or DISCORD_ALLOWED_GUILDS")
	}
	_, urlErr := parseOrigin("DISCORD_URL", d.URL)
	return errors.Join(
		checkIDs("DISCORD_ALLOWED_USERS", d.AllowedUsers),
		checkIDs("DISCORD_ALLOWED_GUILDS", d.AllowedGuilds),
		checkIDs("DISCORD_OPERATORS", d.Operators),
		urlErr,
	)
}

func checkIDs(setting string, ids List) error {
	for _, id := range ids {
		if !IsDiscordID(id) {
			return fmt.Errorf("%s holds %.40q, which is not a Discord id: turn on Developer Mode in Discord, right-click the name and choose Copy ID", setting, id)
		}
	}
	return nil
}

var discordID = regexp.MustCompile(`^[1-9][0-9]{16,19}$`)

// IsDiscordID reports whether text has the form of a user's, a guild's or an application's id.
func IsDiscordID(text string) bool { return discordID.MatchString(text) }

// InviteURL returns the sign-in link for a secret from store.Invite. The public address is from
// PortalSettings.URL.
//
// The secret is the link's fragment, which browsers never send. So it is in no proxy's log and no Referer header,
// and a chat app's preview cannot use it up.
func InviteURL(public *url.URL, secret string) string {
	return public.String() + InvitePath + "#" + secret
}

// InvitePath is the portal's page that accepts an invitation.
const InvitePath = "/invite"
