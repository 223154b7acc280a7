package notify

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/internal/wire"
)

const maxDestinations = 16

type settings struct {
	URLs  string `env:"WAYGATE_NOTIFY"`
	Kinds string `env:"WAYGATE_NOTIFY_KINDS"`
	Quiet string `env:"WAYGATE_NOTIFY_QUIET"`
}

// Destination is one URL of WAYGATE_NOTIFY. It prints without its secrets.
type Destination struct {
	position int
	// key names its queue on the hub, and stays the same while its URL and owner do.
	key string
	url *url.URL
	// owner is whose events it gets. Empty means the operator's.
	owner string
	kinds selection
	quiet quietHours
}

func (d Destination) String() string {
	if d.owner != "" {
		return fmt.Sprintf("%d (%s, for %s)", d.position, d.url.Scheme, d.owner)
	}
	return fmt.Sprintf("%d (%s)", d.position, d.url.Scheme)
}

// commaBeforeURL matches a comma that separates two URLs. A scheme must follow it, because
// Telegram's and email's URLs have commas of their own.
var commaBeforeURL = regexp.MustCompile(`,\s*([A-Za-z+]+://)`)

// ParseDestinations reads the settings. Its errors name a URL by its position, and never quote a secret.
func ParseDestinations(from config.Settings) ([]Destination, error) {
	var cfg settings
	if err := from.Parse(&cfg); err != nil {
		return nil, err
	}
	kinds, err := parseSelection(cfg.Kinds)
	if err != nil {
		return nil, fmt.Errorf("setting WAYGATE_NOTIFY_KINDS is not valid: %w", err)
	}
	quiet, err := parseQuietHours(cfg.Quiet)
	if err != nil {
		return nil, fmt.Errorf("setting WAYGATE_NOTIFY_QUIET is not valid: %w", err)
	}
	urls := strings.Fields(commaBeforeURL.ReplaceAllString(cfg.URLs, " $1"))
	if len(urls) > maxDestinations {
		return nil, fmt.Errorf("setting WAYGATE_NOTIFY has %d URLs, and the limit is %d", len(urls), maxDestinations)
	}
	var destinations []Destination
	for i, text := range urls {
		d := Destination{position: i + 1, kinds: kinds, quiet: quiet}
		if err := d.parse(strings.TrimSuffix(text, ",")); err != nil {
			return nil, fmt.Errorf("URL %d of the setting WAYGATE_NOTIFY is not valid: %w", d.position, err)
		}
		if first := slices.IndexFunc(destinations, func(other Destination) bool { return other.key == d.key }); first >= 0 {
			return nil, fmt.Errorf("URL %d of the setting WAYGATE_NOTIFY repeats URL %d: remove one", d.position, first+1)
		}
		destinations = append(destinations, d)
	}
	return destinations, nil
}

func (d *Destination) parse(text string) error {
	address, options, _ := strings.Cut(text, "#")
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return errors.New("write it like ntfy://ntfy.sh/TOPIC, with any # ? / or space in a password percent-encoded")
	}
	if err := d.parseOptions(options); err != nil {
		return err
	}
	d.url = toServiceURL(u)
	d.key = secret.Digest(d.url.String() + "#" + d.owner)[:16]
	_, err = d.open(nil, message{})
	return d.redact(err)
}

// parseOptions reads what follows a URL's #, which is Waygate's and is never sent.
func (d *Destination) parseOptions(options string) (err error) {
	for option := range strings.SplitSeq(options, "&") {
		switch name, value, _ := strings.Cut(option, "="); name {
		case "":
		case "owner":
			if err = wire.CheckName("owner", value); value != wire.OperatorOwner {
				d.owner = value
			}
		case "kinds":
			d.kinds, err = parseSelection(value)
		case "quiet":
			d.quiet, err = parseQuietHours(value)
		default:
			err = errors.New("only owner=, kinds= and quiet= may follow its #; write a # in a password as %23")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// wants reports whether a notice is for this destination.
func (d Destination) wants(n notice) bool {
	return (n.owner == d.owner || n.owner == wire.OperatorOwner && d.owner == "") && d.kinds.includes(n.Kind, n.byDefault)
}

// selection is a list of kinds, games, "default" and "all". Each may start with - to
// take away or + to add. A list that starts with a sign changes the default kinds.
type selection []string

var selectionEntry = regexp.MustCompile(`^[+-]?[a-z][a-z0-9]*(\.[a-z0-9_-]+)?$`)

func parseSelection(text string) (selection, error) {
	entries := strings.Fields(strings.ReplaceAll(strings.ToLower(text), ",", " "))
	for _, entry := range entries {
		if !selectionEntry.MatchString(entry) {
			return nil, fmt.Errorf("%.40q is not a kind such as approval or mc.crash; `waygate notify kinds` lists them", entry)
		}
	}
	if len(entries) == 0 || strings.ContainsAny(entries[0][:1], "+-") {
		entries = slices.Insert(entries, 0, "default")
	}
	return entries, nil
}

// includes reports whether a kind is chosen. The last entry that matches it decides.
func (s selection) includes(kind string, byDefault bool) (included bool) {
	for _, entry := range s {
		if entryMatches(entry, kind, byDefault) {
			included = entry[0] != '-'
		}
	}
	return included
}

func entryMatches(entry, kind string, byDefault bool) bool {
	name := strings.TrimLeft(entry, "+-")
	return name == "all" || name == "default" && byDefault || name == kind || strings.HasPrefix(kind, name+".")
}

// quietHours is a part of each day, in minutes since midnight. The zero value is never quiet.
type quietHours struct {
	from, until int
	zone        *time.Location
}

// parseQuietHours reads "22:00-07:00", optionally followed by a time zone, or "off".
func parseQuietHours(text string) (quietHours, error) {
	fields := strings.Fields(strings.NewReplacer(",", " ", " - ", "-").Replace(text))
	if len(fields) == 0 || text == "off" {
		return quietHours{}, nil
	}
	start, end, _ := strings.Cut(fields[0], "-")
	from, fromErr := time.Parse("15:04", start)
	until, untilErr := time.Parse("15:04", end)
	if fromErr != nil || untilErr != nil || from.Equal(until) || len(fields) > 2 {
		return quietHours{}, errors.New("write quiet hours like 22:00-07:00, or 22:00-07:00,Europe/Berlin")
	}
	quiet := quietHours{minuteOfDay(from), minuteOfDay(until), time.Local}
	var err error
	if len(fields) == 2 {
		quiet.zone, err = time.LoadLocation(fields[1])
	}
	return quiet, err
}

func (q quietHours) contains(t time.Time) bool {
	if q.zone == nil {
		return false
	}
	now := minuteOfDay(t.In(q.zone))
	if q.from < q.until {
		return q.from <= now && now < q.until
	}
	return q.from <= now || now < q.until
}

func minuteOfDay(t time.Time) int { return t.Hour()*60 + t.Minute() }
