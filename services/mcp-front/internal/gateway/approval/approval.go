// Package approval stores the requests for an admin to approve one tool call. Spokes ask for and
// use approvals over the hub, and admins decide on a page or with the waygate command.
//
// A request goes from pending to approved or denied, and from approved to used or denied. Each step is
// a write that names the revision before it, so it happens once, however many fronts there are.
package approval

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
)

// Path is the route of the page that lists the requests. Each request's page is under it.
const Path = "/-/approvals"

const (
	timeToDecide = 30 * time.Minute
	timeToUse    = 15 * time.Minute
	// retention is how long a request is kept after it was made. The audit log has it for longer.
	retention = 2 * time.Hour

	formatVersion = 1
)

// Config holds the dependencies of a Store.
type Config struct {
	Conn   *nats.Conn
	Bucket jetstream.KeyValue
	Tokens *access.TokenStore
	Audit  *audit.Log
	Logger *slog.Logger
	// BaseURL is where an admin's browser reaches the front.
	BaseURL string
	// Asked is called once for each new request, with the link to its page.
	Asked func(ctx context.Context, request admin.Approval, link string)
	// Now defaults to time.Now.
	Now func() time.Time
}

// Store keeps the requests for approval on the hub. It is safe for concurrent use.
type Store struct {
	Config
	records hubstore.Records[admin.Approval]
	// asking lets this front take one call at a time, so that a burst cannot pass the limits.
	asking sync.Mutex
}

// New returns a store that answers no spoke until Serve is called.
func New(cfg Config) *Store {
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	return &Store{Config: cfg, records: hubstore.Records[admin.Approval]{
		Bucket: cfg.Bucket, Conn: cfg.Conn, Prefix: "approval.", Version: formatVersion, Now: cfg.Now,
		Expires: func(a admin.Approval) time.Time { return a.Created.Add(retention) },
	}}
}

// MayDecide reports whether someone may see and decide the requests of one instance of a game.
// A token whose own writes need approval may not, or it could approve them itself.
func MayDecide(who access.Principal, game, instance string) bool {
	return !who.ApproveWrites && who.Owner == "" && who.Check(game, instance, proto.Admin) == nil
}

// List returns the recent requests that someone may decide, newest first.
func (s *Store) List(ctx context.Context, who access.Principal) ([]admin.Approval, error) {
	all, err := s.all(ctx)
	return slices.DeleteFunc(all, func(a admin.Approval) bool { return !MayDecide(who, a.Spoke.Game, a.Spoke.Instance) }), err
}

// Get returns one request. The code is NotFound also if it is not that admin's to decide.
func (s *Store) Get(ctx context.Context, who access.Principal, id string) (admin.Approval, error) {
	record, err := s.records.Get(ctx, strings.ToLower(id))
	request := record.Value
	switch {
	case errors.Is(err, hubstore.ErrNotFound), err == nil && !MayDecide(who, request.Spoke.Game, request.Spoke.Instance):
		return admin.Approval{}, proto.Errorf(proto.NotFound, "there is no request %.40q for you to decide; it may have expired", id)
	case err != nil:
		return admin.Approval{}, unavailable(err)
	}
	return s.current(request), nil
}

// Decide approves or denies a request, and returns it. Denying also withdraws an approval that has not been used.
// Repeating a decision changes nothing and is no error. The code is Conflict if it is too late for the decision.
func (s *Store) Decide(ctx context.Context, who access.Principal, decision admin.Decision) (admin.Approval, error) {
	request, err := s.Get(ctx, who, decision.ID)
	if err != nil {
		return request, err
	}
	if canDecide(request.State, decision.Approve) {
		if request, err = s.decideAudited(ctx, who, request, decision.Approve); err != nil {
			return request, err
		}
	}
	switch {
	case request.State == wire.ApprovalExpired:
		return request, proto.Errorf(proto.Conflict, "the request %s has expired, so its caller must ask again", request.ID)
	case (request.State == wire.ApprovalDenied) == decision.Approve:
		return request, proto.Errorf(proto.Conflict, "the request %s is already %s, so this decision came too late", request.ID, request.State)
	}
	return request, nil
}

// canDecide reports whether a decision would change a request in a state.
func canDecide(state wire.ApprovalState, approve bool) bool {
	return state == wire.ApprovalPending || state == wire.ApprovalApproved && !approve
}

// decideAudited records a decision in the audit log before it takes effect, and its outcome afterwards.
func (s *Store) decideAudited(ctx context.Context, who access.Principal, request admin.Approval, approve bool) (admin.Approval, error) {
	command, state := "approvals deny", wire.ApprovalDenied
	if approve {
		command, state = "approvals approve", wire.ApprovalApproved
	}
	entry := audit.Entry{Game: request.Spoke.Game, Instance: request.Spoke.Instance, Audit: wire.Audit{
		CallID: wire.NewID(), Tool: command, Caller: who.Name, Role: who.Role, Approval: request.ID, Outcome: wire.OutcomeStarted,
		Arguments: string(request.Call.Arguments), Detail: request.Call.Tool + " by " + request.Call.Caller,
	}}
	if err := s.Audit.Write(ctx, entry); err != nil && approve { // A full log must not keep an admin from denying.
		return request, proto.Errorf(proto.Unavailable, "nothing was approved, because the audit log cannot be written (%w); run `waygate doctor`", err)
	}
	decided := false
	request, err := s.records.Update(ctx, request.ID, func(a *admin.Approval, found bool) error {
		if decided = found && canDecide(s.current(*a).State, approve); !decided {
			return hubstore.ErrUnchanged
		}
		a.State, a.DecidedBy = state, who.Name
		if approve {
			a.Expires = s.Now().UTC().Add(timeToUse)
		}
		return nil
	})
	err = unavailable(err)
	if entry.Outcome = wire.OutcomeOf(err); err == nil && !decided {
		entry.Outcome = string(proto.Conflict)
	}
	_ = s.Audit.Write(ctx, entry) // The decision stands, and the first record shows who made it.
	return s.current(request), err
}

// all returns every recent request, newest first, and frees the room of those that are too old to keep.
func (s *Store) all(ctx context.Context) (requests []admin.Approval, err error) {
	changes, err := s.records.Changes(ctx, 0)
	if err != nil {
		return nil, unavailable(err)
	}
	var old []hubstore.Change[admin.Approval]
	for _, change := range changes {
		switch {
		case change.Err == nil:
			requests = append(requests, s.current(change.Value))
		case errors.Is(change.Err, hubstore.ErrNotFound):
			old = append(old, change)
		default:
			s.Logger.Warn("a request for approval cannot be read, and approves nothing", "error", change.Err)
		}
	}
	_ = s.records.Purge(ctx, old) // The next listing tries again.
	slices.SortFunc(requests, func(a, b admin.Approval) int { return b.Created.Compare(a.Created) })
	return requests, nil
}

// current returns a request with the state that it has now. One that is pending or approved expires
// when its time runs out or its caller's token stops working. The expired state is computed here,
// and never stored.
func (s *Store) current(request admin.Approval) admin.Approval {
	settled := request.State == wire.ApprovalDenied || request.State == wire.ApprovalUsed
	revoked := request.TokenSHA256 != "" && !s.Tokens.Works(request.TokenSHA256)
	if !settled && (revoked || !s.Now().Before(request.Expires)) {
		request.State = wire.ApprovalExpired
	}
	return request
}

// unavailable returns what a caller is told of the hub's error. A nil error stays nil.
func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return proto.Errorf(proto.Unavailable, "the approvals on the hub cannot be reached (%w); try again shortly", err)
}
