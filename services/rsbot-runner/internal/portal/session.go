package portal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const (
	// returnCookie holds the address that someone wanted before they had to sign in.
	returnCookie = "waygate_return"
	returnLife   = time.Hour
	// discordSessionLife is how long a session from Discord lasts. It is short, because signing in
	// again is quick.
	discordSessionLife = 7 * 24 * time.Hour
	// linkSessionLife is how long a session from an invitation lasts. It is longer, because a new
	// link takes the operator's time.
	linkSessionLife = 30 * 24 * time.Hour
)

var (
	errSignedOut = problem{http.StatusUnauthorized, "You are signed out, so nothing was changed. Sign in, and try again."}
	errSuspended = problem{http.StatusForbidden, "The operator has suspended your account."}
)

// localAddress matches an address on this site. A browser reads "//" and "/\" as the start of another host.
var localAddress = regexp.MustCompile(`^/\w[\w/?=&%.-]*$`)

// viewer is someone who is signed in.
type viewer struct {
	Owner, DisplayName string
	Operator           bool
	// CSRF goes in every form.
	CSRF string
	// PageID goes in every form too. It is new for each page, and tells a form that is sent twice from a new one.
	PageID string
}

// ownScope returns the scope of the viewer's own data, even for an operator.
func (v *viewer) ownScope() store.Scope { return store.Of(v.Owner) }

// scope returns the scope of all that the viewer may see.
func (v *viewer) scope() store.Scope {
	if v.Operator {
		return store.Everyone
	}
	return v.ownScope()
}

// identify returns who sent r, or why they may not use the portal now.
func (p *Portal) identify(r *http.Request) (*viewer, error) {
	s, err := p.sessions.Load(r)
	if errors.Is(err, web.ErrNoSession) {
		return nil, errSignedOut
	}
	if err != nil {
		return nil, err
	}
	return p.viewerOf(r.Context(), s)
}

// viewerOf returns a session's viewer, if the allow-list and the operator still let them in.
func (p *Portal) viewerOf(ctx context.Context, s store.Session) (*viewer, error) {
	if s.DiscordID != "" && !p.settings.Discord.Admits(s.DiscordID, s.Guilds) {
		return nil, errSignedOut
	}
	owner, err := p.store.Owner(ctx, store.Of(s.Owner), s.Owner)
	switch {
	case proto.CodeOf(err) == proto.NotFound, owner.Barred:
		return nil, errSignedOut
	case err != nil:
		return nil, err
	case owner.Suspended:
		return nil, errSuspended
	}
	return &viewer{
		Owner: owner.Name, DisplayName: cmp.Or(owner.DisplayName, owner.Name), CSRF: s.CSRF,
		Operator: owner.Operator || slices.Contains(p.settings.Discord.Operators, s.DiscordID),
	}, nil
}

// signIn starts a session, in place of any that the browser had, and redirects to the page that was wanted.
func (p *Portal) signIn(v *request, s store.Session, life time.Duration) error {
	s.CSRF = rand.Text()
	if _, err := p.viewerOf(v.context(), s); err != nil {
		return err
	}
	if err := p.sessions.Start(v.w, v.r, s, life); err != nil {
		return err
	}
	p.logger.Info("signed in to the portal", "owner", s.Owner, "discord", s.DiscordID != "")
	cookie := p.cookie(returnCookie)
	wanted, _ := url.QueryUnescape(cookie.Get(v.r)) // It is empty after an error.
	if wanted != "" {
		cookie.Clear(v.w)
	}
	if !localAddress.MatchString(wanted) {
		wanted = "/"
	}
	return v.redirect(wanted)
}

func (p *Portal) signOutEverywhere(v *request) error {
	if err := p.store.DeleteSessionsOf(v.context(), v.viewer.Owner); err != nil {
		return err
	}
	return p.signOut(v)
}

func (p *Portal) signOut(v *request) error {
	if err := p.sessions.End(v.w, v.r); err != nil {
		return err
	}
	return v.redirect(signedOutPath)
}

// cookie returns one of the portal's cookies. Over HTTPS its name has the
// __Host- prefix, with which browsers keep other subdomains from planting it.
func (p *Portal) cookie(name string) web.Cookie {
	if p.url.Scheme == "https" {
		return web.Cookie{Name: "__Host-" + name, Secure: true}
	}
	return web.Cookie{Name: name}
}
