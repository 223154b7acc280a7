package admin

import (
	"slices"
	"time"

	"github.com/waygate/waygate/proto"
)

// The hub answers these requests.
const (
	Join       Op[User, Login]  = "wg.admin.hub.join"
	ListUsers  Op[None, Users]  = "wg.admin.hub.users"
	RevokeUser Op[Name, None]   = "wg.admin.hub.revoke"
	Usage      Op[None, Stores] = "wg.admin.hub.usage"
	// ExpectsFront is answered only by a hub whose own process runs a front.
	ExpectsFront Op[None, None] = "wg.admin.hub.expects-front"
	// Yield stops a Waygate that was started in the background.
	Yield Op[None, None] = "wg.admin.hub.yield"
)

// The front answers these requests.
const (
	Locate      Op[None, Front]     = "wg.admin.front.locate"
	CreateToken Op[Token, NewToken] = "wg.admin.front.create-token"
	ListTokens  Op[None, Tokens]    = "wg.admin.front.tokens"
	RevokeToken Op[Name, Revoked]   = "wg.admin.front.revoke-token"
	Forget      Op[Instance, None]  = "wg.admin.front.forget"
	// CreateLoginLink makes a one-time sign-in link. The Token says what the browser may do, and its Name
	// is the person's.
	CreateLoginLink Op[Token, LoginLink] = "wg.admin.front.create-login-link"
)

// The front answers these requests from rsbot-runner's portal. Each names an owner, and affects only that
// owner's tokens for avatars.
const (
	CreateOwnerToken Op[Token, NewToken] = "wg.admin.owner.create-token"
	ListOwnerTokens  Op[Token, Tokens]   = "wg.admin.owner.tokens"
	RevokeOwnerToken Op[Token, None]     = "wg.admin.owner.revoke-token"
	// RevokeOwner revokes every token that names the owner, and not only those for avatars.
	RevokeOwner Op[Token, None] = "wg.admin.owner.revoke-all"
)

// OnlyReads reports whether the request changes nothing, so that it is safe to repeat.
func (op Op[In, Out]) OnlyReads() bool {
	reads := []string{string(Locate), string(Usage), string(ListUsers), string(ListTokens), string(ListOwnerTokens), string(StorageStatus), string(Checkpoint)}
	reads = append(reads, string(ListApprovals), string(NotificationKinds))
	return slices.Contains(reads, string(op))
}

// Name names a user or a token.
type Name struct {
	Name string `json:"name"`
}

// User is a hub user made by `waygate join`.
type User struct {
	Name     string    `json:"name"`
	Service  string    `json:"service"`
	Instance string    `json:"instance"`
	Owner    string    `json:"owner,omitempty"`
	Created  time.Time `json:"created"`
}

// Users lists the joined users.
type Users struct {
	Users []User `json:"users"`
}

// Login is a new hub user's name, and its URL with the password. The hub does not keep the password.
type Login struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// Loopback is true when only this machine can use the URL.
	Loopback bool `json:"loopback"`
}

// Stores says how full each stream and bucket is.
type Stores struct {
	Stores []Store `json:"stores"`
}

// Store is one stream or bucket.
type Store struct {
	Name     string `json:"name"`
	Bytes    int64  `json:"bytes"`
	MaxBytes int64  `json:"max_bytes"`
	// Rolls is true if a full store drops its oldest data, and false if it refuses new data.
	Rolls bool `json:"rolls"`
}

// Front says where a front listens.
type Front struct {
	// Addr is the address that the front listens on, and Hostname the name of its machine.
	Addr     string `json:"addr"`
	Hostname string `json:"hostname"`
	// Token is a bearer token with the admin role, which is valid until this front stops.
	Token string `json:"token"`
	// Open is true while HTTP clients need no token.
	Open bool `json:"open"`
	// PublicURL is the front's WAYGATE_PUBLIC_URL, if it has one.
	PublicURL string `json:"public_url,omitempty"`
}

// Token describes a bearer token, a sign-in by link or a connected app, and what it may do.
type Token struct {
	Name     string     `json:"name"`
	Role     proto.Role `json:"role"`
	Game     string     `json:"game,omitempty"`
	Instance string     `json:"instance,omitempty"`
	Owner    string     `json:"owner,omitempty"`
	Created  time.Time  `json:"created,omitzero"`
	// Expires is when the token stops working. The zero time means never.
	Expires time.Time `json:"expires,omitzero"`
	// ApproveWrites makes every call above read wait for an admin's approval.
	ApproveWrites bool `json:"approve_writes,omitempty"`
	// Person is who signed in by a link, or who connected the app. A bearer token has none.
	Person string `json:"person,omitempty"`
	// Device is the kind of device, such as iPhone, of a browser that signed in by a link. The browser says so itself.
	Device string `json:"device,omitempty"`
	// App is set for an app that was connected through OAuth.
	App *App `json:"app,omitempty"`
}

// DefaultPerson is the Person of a sign-in whose link named nobody.
const DefaultPerson = "operator"

// Revoked names the apps that were revoked along with a token.
type Revoked struct {
	Apps []string `json:"apps,omitempty"`
}

// App describes a connected app.
type App struct {
	// Name is what the app calls itself, which nothing verifies.
	Name string `json:"name"`
	// Host is where its authorization code was sent.
	Host string `json:"host"`
	// Resource is the URL of the MCP endpoint that its tokens are for.
	Resource string `json:"resource"`
	// Games lists the games that the app is limited to, if there are several. A single game is in Token.Game instead.
	Games []string `json:"games,omitempty"`
	// ConnectedBy is set in lists. It names the sign-in or token whose revocation would revoke the app too.
	ConnectedBy string `json:"connected_by,omitempty"`
	// LastUsed is set in lists, once the app has made a request.
	LastUsed time.Time `json:"last_used,omitzero"`
}

// IsBearer reports whether the token was made by `waygate token create` or in the portal.
func (t Token) IsBearer() bool { return t.Person == "" }

// Games returns the only games that the token reaches, or nothing if it is not limited to some.
func (t Token) Games() []string {
	switch {
	case t.Game != "":
		return []string{t.Game}
	case t.App != nil:
		return t.App.Games
	default:
		return nil
	}
}

// Expired reports whether the token has stopped working by a given time.
func (t Token) Expired(at time.Time) bool { return !t.Expires.IsZero() && !at.Before(t.Expires) }

// Tokens lists the tokens.
type Tokens struct {
	Tokens []Token `json:"tokens"`
	// Unused is true while HTTP clients need no token. An owner cannot make one then.
	Unused bool `json:"unused,omitempty"`
}

// NewToken holds a new token's secret. It is shown once, since the front stores only its hash.
type NewToken struct {
	Secret string `json:"secret"`
	// First is true for the very first token. Once it exists, every HTTP client needs a token.
	First bool `json:"first"`
	// ReachesNothing is true if no spoke has the token's game and instance yet.
	ReachesNothing bool `json:"reaches_nothing,omitempty"`
}

// LoginPath is the front's route for login links. A link's code follows it.
const LoginPath = "/-/login/"

// LoginLink is a one-time link that signs a browser in.
type LoginLink struct {
	// ReachesNothing is true if no spoke has the link's game and instance yet.
	ReachesNothing bool      `json:"reaches_nothing,omitempty"`
	Code           string    `json:"code"`
	Expires        time.Time `json:"expires"`
}

// Instance names one instance of a game.
type Instance struct {
	Game     string `json:"game"`
	Instance string `json:"instance"`
}
