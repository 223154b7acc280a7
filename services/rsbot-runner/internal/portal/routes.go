package portal

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const (
	healthPath    = "/healthz"
	signOutPath   = "/sign-out"
	signedOutPath = "/sign-in?done=signed-out"
)

// audience is who may use a route.
type audience int

const (
	owners audience = iota
	operators
	// anyone routes need no session, and read one if there is one.
	anyone
	// anonymous routes give everyone the same answer, so they read no session and have no rate limit.
	anonymous
)

// responseKind is what a route answers with. It decides how an error is shown.
type responseKind int

const (
	webPage responseKind = iota
	// file routes give their errors in plain text, which a script can show.
	file
	// events routes do so too, and have no time limit.
	events
)

// route is one entry of the portal's table of routes. Its pattern is for http.ServeMux.
type route struct {
	pattern      string
	audience     audience
	responseKind responseKind
	handle       handler
}

// routes lists every route, with who may use it and what it answers with.
func (p *Portal) routes() []route {
	return []route{
		{"GET " + healthPath, anonymous, file, health},
		{"GET /assets/{asset}", anonymous, file, serveAsset},
		{"GET /", anyone, webPage, p.leaveUnknownPage},
		{"GET /hiscores", anyone, webPage, p.showHiscores},

		{"GET /sign-in", anyone, webPage, p.showSignIn},
		{"GET " + discordStartPath, anyone, webPage, p.leaveForDiscord},
		{"GET " + discordReturnPath, anyone, webPage, p.returnFromDiscord},
		{"GET " + setup.InvitePath, anyone, webPage, showInvitation},
		{"POST " + setup.InvitePath, anyone, webPage, p.acceptInvitation},
		{"POST " + signOutPath, owners, webPage, p.signOut},
		{"POST " + signOutPath + "/everywhere", owners, webPage, p.signOutEverywhere},

		{"GET /{$}", owners, webPage, p.showAvatars},
		{"POST /avatars", owners, webPage, p.createAvatar},
		{"GET /avatars/{avatar}", owners, webPage, p.showAvatar},
		{"POST /avatars/{avatar}/start", owners, webPage, p.startAvatar},
		{"POST /avatars/{avatar}/stop", owners, webPage, p.stopAvatar},
		{"POST /avatars/{avatar}/direction", owners, webPage, p.directAvatar},
		{"POST /avatars/{avatar}/model", owners, webPage, p.changeModel},
		{"GET /avatars/{avatar}/delete", owners, webPage, p.confirmDeletion},
		{"POST /avatars/{avatar}/delete", owners, webPage, p.deleteAvatar},
		{"GET /avatars/{avatar}/events", owners, events, p.streamFeed},
		{"GET /avatars/{avatar}/notes/{note}", owners, file, p.serveNote},
		{"GET /avatars/{avatar}/video/{file}", owners, file, p.serveVideo},
		{"GET /avatars/{avatar}/screenshot.png", owners, file, p.serveScreenshot},

		{"GET /account", owners, webPage, p.showAccount},
		{"POST /account/credentials/{provider}", owners, webPage, p.saveCredential},
		{"POST /account/credentials/{provider}/remove", owners, webPage, p.removeCredential},
		{"POST /account/budget", owners, webPage, p.saveBudget},
		{"POST /account/tokens", owners, webPage, p.createToken},
		{"POST /account/tokens/{token}/revoke", owners, webPage, p.revokeToken},

		{"GET /library", owners, webPage, p.showLibrary},
		{"GET /library/{script}", owners, webPage, p.showScript},
		{"POST /library/{script}/withdraw", owners, webPage, p.reviewScript(store.Withdrawn, "/library")},
		{"POST /library/{script}/approve", operators, webPage, p.reviewScript(store.Approved, "/operator")},
		{"POST /library/{script}/reject", operators, webPage, p.reviewScript(store.Rejected, "/operator")},

		{"GET /operator", operators, webPage, p.showOperator},
		{"POST /operator/owners/{owner}/suspend", operators, webPage, p.suspendOwner(true)},
		{"POST /operator/owners/{owner}/restore", operators, webPage, p.suspendOwner(false)},
		{"POST /operator/avatars/{avatar}/suspend", operators, webPage, p.suspendAvatar(true)},
		{"POST /operator/avatars/{avatar}/restore", operators, webPage, p.suspendAvatar(false)},
	}
}

// wrap turns a route into an HTTP handler. It is the one place where a request is admitted, and where an error
// becomes an answer.
func (p *Portal) wrap(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			// A POST ignores the client's cancellation. A second tap makes the browser abandon the
			// first request, which must not stop halfway.
			r = r.WithContext(context.WithoutCancel(r.Context()))
		}
		if route.responseKind != events {
			ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
			defer cancel()
			r = r.WithContext(ctx)
		}
		v := &request{w: w, r: r}
		err := p.admit(v, route.audience)
		switch {
		case err == nil && r.Method == http.MethodPost:
			err = p.repeats.once(v, p.audited(route))
		case err == nil:
			err = route.handle(v)
		case errors.Is(err, errSignedOut) && r.Method == http.MethodPost:
			err = p.answerSignedOutForm(v)
		}
		if err == nil {
			return
		}
		switch told := p.report(v, err); {
		case route.responseKind != webPage:
			http.Error(w, told.Message, told.Status)
		case told == errSignedOut && r.Method != http.MethodPost:
			p.cookie(returnCookie).Set(w, url.QueryEscape(r.URL.RequestURI()), returnLife)
			http.Redirect(w, r, "/sign-in", http.StatusSeeOther)
		case told == errSignedOut:
			p.cookie(returnCookie).Set(w, url.QueryEscape(pageOfForm(r.URL.Path)), returnLife)
			renderProblem(v, told)
		default:
			renderProblem(v, told)
		}
	}
}

// admit identifies the viewer, and checks their access, a posted form's origin and token, and their rate limit.
func (p *Portal) admit(v *request, audience audience) (err error) {
	if audience == anonymous {
		return nil
	}
	v.viewer, err = p.identify(v.r)
	switch {
	case err != nil && audience != anyone:
		return err
	case audience == operators && !v.viewer.Operator:
		return proto.Errorf(proto.Forbidden, "Only the operator can do that.")
	}
	if v.r.Method == http.MethodPost {
		err := p.forms.Parse(v.w, v.r)
		if err == nil && audience != anyone {
			err = web.CheckCSRFToken(v.field("csrf"), v.viewer.CSRF)
		}
		if err != nil {
			return err
		}
	}
	return p.limitOwner(v)
}

// answerSignedOutForm handles a form whose session has ended. It reads the form, so that the error page can give
// back what was typed.
func (p *Portal) answerSignedOutForm(v *request) error {
	switch err := p.forms.Parse(v.w, v.r); {
	case err != nil:
	case v.r.URL.Path == signOutPath:
		return v.redirect(signedOutPath)
	case strings.HasPrefix(v.r.URL.Path, signOutPath):
		// If this repeats a "sign out everywhere" that has just ended the session, replay that
		// answer. Otherwise the form has had no effect.
		return p.repeats.once(v, func(*request) error { return errSignedOut })
	}
	return errSignedOut
}

// audited returns a form's handler. If an operator sends the form, the handler also puts it in the audit log,
// with its address but none of its fields, which can hold a secret.
func (p *Portal) audited(route route) handler {
	return func(v *request) error {
		if route.audience == anyone || !v.viewer.Operator || strings.HasPrefix(v.r.URL.Path, signOutPath) {
			return route.handle(v)
		}
		arguments, _ := json.Marshal(struct { // A string always encodes.
			Path string `json:"path"`
		}{v.r.URL.Path})
		var handled bool
		var pageErr error
		err := p.store.Audited(v.context(), "portal:"+v.viewer.Owner, "portal", string(arguments), func() error {
			handled, pageErr = true, route.handle(v)
			switch {
			case v.refused != nil:
				return v.refused.cause
			case v.askedFirst:
				return proto.Errorf(proto.ApprovalRequired, "the form has yet to be confirmed")
			}
			return pageErr
		})
		if handled {
			return pageErr
		}
		return err
	}
}

// leaveUnknownPage answers an address that has no page. A browser shows a form's address after the form is
// refused, so such an address leads back to the form's page.
func (p *Portal) leaveUnknownPage(v *request) error {
	if _, pattern := p.mux.Handler(&http.Request{Method: http.MethodPost, URL: v.r.URL}); pattern != "" {
		return v.redirect(pageOfForm(v.r.URL.Path))
	}
	return errNoPage
}

// pageOfForm returns the address of the page that has the form with a given address.
func pageOfForm(formPath string) string {
	switch parts := strings.Split(strings.Trim(formPath, "/"), "/"); {
	case parts[0] == "account", parts[0] == "operator":
		return "/" + parts[0]
	case len(parts) > 2:
		return "/" + parts[0] + "/" + url.PathEscape(parts[1])
	}
	return "/"
}

func health(v *request) error {
	_, _ = io.WriteString(v.w, "ok\n") // This fails only if the client has gone.
	return nil
}
