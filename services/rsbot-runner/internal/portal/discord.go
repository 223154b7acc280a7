package portal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/oauth2"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
)

const (
	// discordTimeout covers all the requests of one sign-in.
	discordTimeout  = 20 * time.Second
	maxDiscordBytes = 2 << 20
	guildsPerPage   = 200
	// maxGuildPages is the most pages of guilds that are read. One is enough while Discord lets an
	// account join 200 guilds; the rest allow for that limit to rise.
	maxGuildPages = 10
)

// discordUser is who signed in.
type discordUser struct {
	ID, Username, DisplayName string
	// Guilds are the allowed guilds that the user is in.
	Guilds []string
	// RefreshToken lets discordClient.Guilds ask again later. Pass it to Revoke unless it is kept for that.
	RefreshToken string
}

// errRevoked means that the user has taken back the application's access.
var errRevoked = errors.New("the user has revoked the application")

// discordClient learns who someone is through Discord's OAuth2 code flow, and reads their guilds (Discord servers).
type discordClient struct {
	app setup.DiscordSettings
	// url is where Discord is, without a path.
	url   string
	oauth oauth2.Config
	http  *http.Client
}

// newDiscordClient returns a client for the application. Users are asked to share their guilds only if some are allowed.
func newDiscordClient(app setup.DiscordSettings, redirectURL string) *discordClient {
	scopes, base := []string{"identify"}, strings.TrimRight(app.URL, "/")
	if len(app.AllowedGuilds) > 0 {
		scopes = append(scopes, "guilds")
	}
	return &discordClient{
		app: app, url: base, http: &http.Client{Transport: rateLimitTransport{http.DefaultTransport}},
		oauth: oauth2.Config{
			ClientID: app.ClientID, ClientSecret: app.ClientSecret, RedirectURL: redirectURL, Scopes: scopes,
			Endpoint: oauth2.Endpoint{AuthURL: base + "/oauth2/authorize", TokenURL: base + "/api/oauth2/token", AuthStyle: oauth2.AuthStyleInHeader},
		},
	}
}

// ConsentURL returns the page where Discord asks the user to agree.
func (c *discordClient) ConsentURL(state, verifier string) string {
	return c.oauth.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier))
}

// Identify trades the code that Discord sent back for the user's identity.
// Its errors are written for that user, and wrap the cause.
func (c *discordClient) Identify(ctx context.Context, code, verifier string) (_ discordUser, err error) {
	ctx, cancel := context.WithTimeout(ctx, discordTimeout)
	defer cancel()
	token, err := c.oauth.Exchange(context.WithValue(ctx, oauth2.HTTPClient, c.http), code, oauth2.VerifierOption(verifier))
	if err != nil {
		return discordUser{}, explainSignIn(err)
	}
	defer func() {
		if err != nil {
			c.Revoke(ctx, token.RefreshToken)
		}
	}()

	var user struct {
		ID         string `json:"id"`
		Username   string `json:"username"`
		GlobalName string `json:"global_name"`
	}
	if err := c.get(ctx, token, "/users/@me", &user); err != nil {
		return discordUser{}, explainSignIn(err)
	}
	if !setup.IsDiscordID(user.ID) {
		return discordUser{}, explainSignIn(fmt.Errorf("%.40q is not a user's id", user.ID))
	}
	guilds, err := c.sharedGuilds(ctx, token)
	if err != nil {
		return discordUser{}, explainSignIn(err)
	}
	return discordUser{ID: user.ID, Username: user.Username, DisplayName: cmp.Or(user.GlobalName, user.Username), Guilds: guilds, RefreshToken: token.RefreshToken}, nil
}

// Guilds returns the allowed guilds that a user is in now. A refresh token works only once, so
// Guilds also returns its replacement as next, even with an error. If the old token was not used
// up, next is empty.
func (c *discordClient) Guilds(ctx context.Context, refreshToken string) (guilds []string, next string, err error) {
	ctx, cancel := context.WithTimeout(ctx, discordTimeout)
	defer cancel()
	token, err := c.oauth.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, c.http), &oauth2.Token{RefreshToken: refreshToken}).Token()
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refused.ErrorCode == "invalid_grant" {
		return nil, "", errRevoked
	}
	if err != nil {
		return nil, "", err
	}
	guilds, err = c.sharedGuilds(ctx, token)
	return guilds, token.RefreshToken, err
}

// sharedGuilds returns those of the configured guilds that the user is in.
func (c *discordClient) sharedGuilds(ctx context.Context, token *oauth2.Token) ([]string, error) {
	if len(c.app.AllowedGuilds) == 0 {
		return nil, nil
	}
	var shared []string
	query := url.Values{"limit": {strconv.Itoa(guildsPerPage)}}
	for range maxGuildPages {
		var page []struct {
			ID string `json:"id"`
		}
		if err := c.get(ctx, token, "/users/@me/guilds?"+query.Encode(), &page); err != nil {
			return nil, err
		}
		for _, guild := range page {
			if slices.Contains(c.app.AllowedGuilds, guild.ID) {
				shared = append(shared, guild.ID)
			}
			query.Set("after", guild.ID)
		}
		if len(page) < guildsPerPage {
			break
		}
	}
	return shared, nil
}

func (c *discordClient) get(ctx context.Context, token *oauth2.Token, path string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url+"/api/v10"+path, nil)
	if err != nil {
		return err
	}
	token.SetAuthHeader(request)
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return json.NewDecoder(io.LimitReader(response.Body, maxDiscordBytes)).Decode(into)
}

// Revoke asks Discord to revoke a refresh token, and with it all of the user's tokens. A failure is
// ignored, since the token is forgotten either way.
func (c *discordClient) Revoke(ctx context.Context, refreshToken string) {
	ctx, cancel := context.WithTimeout(ctx, discordTimeout)
	defer cancel()
	form := url.Values{"token": {refreshToken}, "token_type_hint": {"refresh_token"}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.oauth.Endpoint.TokenURL+"/revoke", strings.NewReader(form.Encode()))
	if err != nil {
		return
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.SetBasicAuth(c.app.ClientID, c.app.ClientSecret)
	if response, err := c.http.Do(request); err == nil {
		response.Body.Close()
	}
}

// explainSignIn wraps a cause, which is for the log, in a message that is for the user.
func explainSignIn(cause error) error {
	var refusal string
	if refused, ok := errors.AsType[*oauth2.RetrieveError](cause); ok {
		refusal = refused.ErrorCode
	}
	sentence := proto.Errorf(proto.Unavailable, "Discord is not answering properly. Try again in a few minutes.")
	switch {
	case errors.Is(cause, errRateLimited):
		sentence = proto.Errorf(proto.Busy, "Discord is limiting sign-ins just now. Try again in a few minutes.")
	case refusal == "invalid_client":
		sentence = proto.Errorf(proto.NotConfigured, "Discord does not accept this portal. Ask the operator to check DISCORD_CLIENT_ID and DISCORD_CLIENT_SECRET.")
	case refusal == "invalid_grant":
		sentence = proto.Errorf(proto.InvalidArguments, "Discord did not accept this sign-in, which may have expired. Start again.")
	}
	return fmt.Errorf("%w (%w)", sentence, cause)
}

const (
	// discordUserAgent has the form that Discord asks of every API client.
	discordUserAgent = "DiscordBot (https://github.com/waygate/waygate, 1)"
	// maxDiscordWait is how long a person is kept waiting for a rate limit to pass.
	maxDiscordWait = 3 * time.Second
)

var errRateLimited = errors.New("rate limited")

// rateLimitTransport sets the User-Agent that Discord asks for, and waits out one short rate limit.
type rateLimitTransport struct{ next http.RoundTripper }

func (t rateLimitTransport) RoundTrip(original *http.Request) (*http.Response, error) {
	return backoff.Retry(original.Context(), func() (*http.Response, error) {
		request := original.Clone(original.Context())
		request.Header.Set("User-Agent", discordUserAgent)
		if original.GetBody != nil {
			// GetBody cannot fail, because the body is a form in memory.
			request.Body, _ = original.GetBody()
		}
		response, err := t.next.RoundTrip(request)
		if err != nil || response.StatusCode != http.StatusTooManyRequests {
			return response, backoff.Permanent(err)
		}
		defer response.Body.Close()
		var limit struct {
			Seconds float64 `json:"retry_after"`
		}
		if err := json.NewDecoder(io.LimitReader(response.Body, maxDiscordBytes)).Decode(&limit); err != nil || limit.Seconds > maxDiscordWait.Seconds() {
			return nil, backoff.Permanent(errRateLimited)
		}
		return nil, errors.Join(errRateLimited, &backoff.RetryAfterError{Duration: time.Duration(limit.Seconds * float64(time.Second))})
	}, backoff.WithMaxTries(2))
}
