package portal

import (
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

type accountView struct {
	Owner       store.Owner
	Credentials []credentialView
	Spend       []daySpend
	Tokens      admin.Tokens
	// TokensProblem is why the tokens could not be listed. The MCP front keeps them, and the rest of the page works
	// without it.
	TokensProblem string
}

// credentialView is the form for one provider's credential.
type credentialView struct {
	store.StoredCredential
	Saved bool
	// Suggested is true of the form that starts open for an owner who has no credential.
	Suggested               bool
	InputPrice, OutputPrice string
}

// credentialViews returns a form for every provider, filled in for those that have a credential.
func credentialViews(saved []store.StoredCredential) []credentialView {
	var views []credentialView
	for i, provider := range avatar.Providers {
		view := credentialView{StoredCredential: store.StoredCredential{Provider: provider}, Suggested: i == 0 && len(saved) == 0}
		for _, credential := range saved {
			if credential.Provider == provider {
				view.StoredCredential, view.Saved = credential, true
			}
		}
		if view.Price != nil {
			view.InputPrice, view.OutputPrice = amount(view.Price.Input), amount(view.Price.Output)
		}
		views = append(views, view)
	}
	return views
}

func (p *Portal) showAccount(v *request) (err error) {
	ctx, scope, owner := v.context(), v.viewer.ownScope(), v.viewer.Owner
	var view accountView
	if view.Owner, err = p.store.Owner(ctx, scope, owner); err != nil {
		return err
	}
	saved, err := p.store.Credentials(ctx, scope, owner)
	if err != nil {
		return err
	}
	view.Credentials = credentialViews(saved)
	if view.Spend, err = p.spend(v, owner, ""); err != nil {
		return err
	}
	if view.Tokens, err = p.fleet.Tokens(ctx, scope, owner); err != nil {
		view.TokensProblem = p.report(v, err).Message
	}
	return render(v, "account", "Account", view)
}

func (v *request) provider() (avatar.Provider, error) {
	provider := avatar.Provider(v.r.PathValue("provider"))
	if !slices.Contains(avatar.Providers, provider) {
		return "", errNoPage
	}
	return provider, nil
}

func (p *Portal) saveCredential(v *request) error {
	provider, err := v.provider()
	if err != nil {
		return err
	}
	credential := avatar.Credential{Provider: provider, Secret: v.field("secret"), BaseURL: v.field("base_url")}
	credential.Price, err = avatar.ParsePrice(v.field("price_input"), v.field("price_output"))
	if err == nil {
		err = p.fleet.SetCredential(v.context(), v.viewer.ownScope(), v.viewer.Owner, credential)
	}
	return p.finish(v, "credential-"+string(provider), err, p.showAccount, "/account?done=saved")
}

func (p *Portal) removeCredential(v *request) error {
	provider, err := v.provider()
	if err != nil {
		return err
	}
	if !v.isConfirmed() {
		return askFirst(v, "Remove your "+providerNames[provider]+"?", "Avatars that use it stop, and it cannot be shown or brought back.", "Remove")
	}
	err = p.store.RemoveCredential(v.context(), v.viewer.ownScope(), v.viewer.Owner, provider)
	return p.finish(v, "credential-"+string(provider), err, p.showAccount, "/account?done=removed")
}

func (p *Portal) saveBudget(v *request) error {
	budget, err := avatar.ParseMoney("The budget", v.field("dollars"))
	if err == nil {
		err = p.store.SetBudget(v.context(), v.viewer.ownScope(), v.viewer.Owner, budget)
	}
	return p.finish(v, "budget", err, p.showAccount, "/account?done=budget")
}

type tokenView struct{ Secret, MCPURL string }

// createToken makes an MCP token. It answers with a page and not a redirect, so that the secret is stored nowhere
// on the way.
func (p *Portal) createToken(v *request) error {
	secret, err := p.fleet.CreateToken(v.context(), v.viewer.ownScope(), v.viewer.Owner, strings.ToLower(v.field("name")))
	if err != nil {
		return p.refuse(v, "token", err, p.showAccount)
	}
	return render(v, "token", "Your new token", tokenView{secret, p.settings.MCPURL})
}

func (p *Portal) revokeToken(v *request) error {
	err := p.fleet.RevokeToken(v.context(), v.viewer.ownScope(), v.viewer.Owner, v.r.PathValue("token"))
	return p.finish(v, "token", err, p.showAccount, "/account?done=revoked")
}
