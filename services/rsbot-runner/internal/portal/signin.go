package portal

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const (
	discordStartPath  = "/auth/discord"
	discordReturnPath = "/auth/discord/callback"

	// attemptCookie holds the OAuth state and the PKCE verifier of a sign-in that has begun, so that it costs the database nothing.
	attemptCookie = "waygate_sign_in"
	// attemptLife is how long someone may spend on Discord's pages.
	attemptLife = 15 * time.Minute
)

type signInView struct{ DiscordURL string }

func (p *Portal) showSignIn(v *request) error {
	if v.viewer != nil && v.refused == nil {
		return v.redirect("/")
	}
	var view signInView
	if p.discord != nil {
		// The link uses the public URL, because the attempt's cookie must be set on the host that
		// Discord sends people back to.
		view.DiscordURL = p.url.String() + discordStartPath
	}
	return render(v, "sign-in", "Sign in", view)
}

// leaveForDiscord begins a sign-in, by sending the browser to Discord's consent page.
func (p *Portal) leaveForDiscord(v *request) error {
	if p.discord == nil {
		return errNoPage
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	p.cookie(attemptCookie).Set(v.w, state+"."+verifier, attemptLife)
	return v.redirect(p.discord.ConsentURL(state, verifier))
}

// returnFromDiscord finishes a sign-in, when Discord sends the browser back.
func (p *Portal) returnFromDiscord(v *request) error {
	if p.discord == nil {
		return errNoPage
	}
	if err := p.signInWithDiscord(v); err != nil {
		return p.refuse(v, "sign-in", err, p.showSignIn)
	}
	return nil
}

// signInWithDiscord learns from Discord who the visitor is, and signs them in if the allow-list admits them.
func (p *Portal) signInWithDiscord(v *request) error {
	verifier, err := p.takeAttempt(v)
	if err != nil {
		return err
	}
	if v.query("error") == "access_denied" {
		return proto.Errorf(proto.Forbidden, "The sign-in was cancelled on Discord.")
	}
	if v.query("code") == "" {
		return proto.Errorf(proto.InvalidArguments, "Discord did not finish the sign-in. Start again.")
	}
	if err := p.limitAddress(v, p.limits.signIns); err != nil {
		return err
	}
	user, err := p.discord.Identify(v.context(), v.query("code"), verifier)
	if err != nil {
		return err
	}
	user.RefreshToken = p.keepIfMember(v.context(), user.Guilds, user.RefreshToken)
	if !p.settings.Discord.Admits(user.ID, user.Guilds) {
		if err := p.barIfAdmitted(v.context(), user.ID); err != nil {
			return err
		}
		p.logger.Info("refused a Discord account that is not on the allow-list", "id", user.ID, "username", user.Username)
		return problem{http.StatusForbidden, "Your Discord account is not allowed in here. Ask the operator to allow the id " + user.ID + "."}
	}
	owner, err := p.store.DiscordOwner(v.context(), user.ID, user.DisplayName)
	if err != nil {
		return err
	}
	if err := p.store.RecordAdmission(v.context(), owner.Name, user.Guilds, user.RefreshToken); err != nil {
		return err
	}
	return p.signIn(v, store.Session{Owner: owner.Name, DiscordID: user.ID, Guilds: user.Guilds}, discordSessionLife)
}

// takeAttempt checks that Discord's answer belongs to the sign-in that this browser began. It then clears that
// attempt's cookie, and returns its PKCE verifier.
func (p *Portal) takeAttempt(v *request) (verifier string, err error) {
	cookie := p.cookie(attemptCookie)
	state, verifier, _ := strings.Cut(cookie.Get(v.r), ".")
	if web.CheckCSRFToken(v.query("state"), state) != nil {
		return "", proto.Errorf(proto.InvalidArguments, "This sign-in has expired, or was started in another browser. Start again.")
	}
	cookie.Clear(v.w)
	return verifier, nil
}

// showInvitation shows the form that accepts an invitation. It passes a random page id as the view,
// since a visitor who is not signed in has no viewer.PageID.
func showInvitation(v *request) error { return render(v, "invite", "You are invited", rand.Text()) }

// acceptInvitation signs someone in with an invitation. The form holds the secret, or the whole link if the
// browser runs no scripts.
func (p *Portal) acceptInvitation(v *request) error {
	link := v.field("link")
	secret := link[strings.LastIndex(link, "#")+1:]
	owner, err := p.store.Invited(v.context(), secret)
	if err == nil {
		// Check access before redeeming, so that a suspended owner's link is not used up.
		_, err = p.viewerOf(v.context(), store.Session{Owner: owner})
	}
	if err == nil {
		_, err = p.store.Redeem(v.context(), secret)
	}
	if err == nil {
		return p.signIn(v, store.Session{Owner: owner}, linkSessionLife)
	}
	if v.viewer != nil && proto.CodeOf(err) == proto.NotFound {
		// A signed-in owner has reopened a used link, as people do with a bookmark. That is no
		// error.
		return v.redirect("/?done=stayed")
	}
	// Only failures count against the rate limit, so that a good link works even from an address
	// that is sending a flood.
	if err := p.limitAddress(v, p.limits.signIns); err != nil {
		return err
	}
	return p.refuse(v, "invite", err, showInvitation)
}
