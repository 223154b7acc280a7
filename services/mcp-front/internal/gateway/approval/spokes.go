package approval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

// These limits keep callers from flooding the admins. They count only the requests of the last hour
// that were not approved, so they never block calls that an admin keeps approving.
const (
	limitWindow  = time.Hour
	maxPerCaller = 5
	maxInAll     = 20
)

const (
	idLength      = 8 // An id gives no authority, so it is short enough to type.
	maxLabelBytes = 128
	// maxQueued caps the spokes' requests that wait for this front. A spoke sends a dropped one again.
	maxQueued = 256
)

// Serve answers spokes and the waygate command until ctx ends. It returns once it is listening.
func (s *Store) Serve(ctx context.Context) error {
	// The waygate command decides as an admin of everything. Only the operator's hub user can send its requests.
	operator := access.Principal{Token: admin.Token{Name: access.LocalName, Role: proto.Admin}}
	return errors.Join(
		s.serveSpokes(ctx),
		admin.ListApprovals.Serve(ctx, s.Conn, func(ctx context.Context, _ admin.None) (admin.Approvals, error) {
			requests, err := s.List(ctx, operator)
			return admin.Approvals{Approvals: requests}, err
		}),
		admin.DecideApproval.Serve(ctx, s.Conn, func(ctx context.Context, decision admin.Decision) (admin.Approval, error) {
			return s.Decide(ctx, operator, decision)
		}),
	)
}

func (s *Store) serveSpokes(ctx context.Context) error {
	sub, err := bus.Serve(ctx, s.Conn, wire.Approvals.All(), "fronts", func(request *nats.Msg) (any, error) {
		route, ok := wire.ParseSubject(request.Subject)
		if !ok {
			return nil, proto.Errorf(proto.InvalidArguments, "the subject names no spoke")
		}
		// The work outlasts ctx, so that a front that is stopping does not use up an approval and then say nothing.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), bus.StoreTimeout)
		defer cancel()
		return s.answer(ctx, route.Address(), request.Data)
	})
	if err == nil {
		_ = sub.SetPendingLimits(maxQueued, nats.DefaultSubPendingBytesLimit) // It fails only once the connection is closed.
	}
	return err
}

// answer serves one request. The hub's permissions prove which spoke it is from.
func (s *Store) answer(ctx context.Context, from wire.Address, body []byte) (wire.ApprovalAnswer, error) {
	var asked wire.ApprovalRequest
	if err := json.Unmarshal(body, &asked); err != nil {
		return wire.ApprovalAnswer{}, proto.Errorf(proto.InvalidArguments, "cannot read the request for approval: %w", err)
	}
	var request admin.Approval
	var err error
	if asked.Call == nil {
		request, err = s.lookUp(ctx, from, asked.ID)
	} else {
		request, err = s.useOrAsk(ctx, from, *asked.Call, asked.Attempt)
	}
	return wire.ApprovalAnswer{
		Approval: proto.Approval{ID: request.ID, URL: s.link(request), Expires: request.Expires},
		State:    request.State, Role: request.Call.Needed,
	}, err
}

func (s *Store) link(request admin.Approval) string { return s.BaseURL + Path + "/" + request.ID }

// lookUp returns a request of the spoke's own instance. Any other counts as expired.
func (s *Store) lookUp(ctx context.Context, from wire.Address, id string) (admin.Approval, error) {
	record, err := s.records.Get(ctx, id)
	if err != nil && !hubstore.IsUnusable(err) {
		return admin.Approval{}, unavailable(err)
	}
	if spoke := record.Value.Spoke; spoke.Game != from.Game || spoke.Instance != from.Instance {
		return admin.Approval{ID: id, State: wire.ApprovalExpired}, nil
	}
	return s.current(record.Value), nil
}

// useOrAsk uses up a call's approval if it has one. Otherwise it returns the request that is
// pending or was denied, or makes one.
func (s *Store) useOrAsk(ctx context.Context, from wire.Address, call wire.ApprovalCall, attempt string) (admin.Approval, error) {
	if err := checkCall(&call, attempt); err != nil {
		return admin.Approval{}, proto.Errorf(proto.InvalidArguments, "the request for approval is malformed: %w", err)
	}
	token, err := s.tokenOf(ctx, call)
	if err != nil {
		return admin.Approval{}, unavailable(err)
	}
	s.asking.Lock()
	defer s.asking.Unlock()
	recent, err := s.all(ctx)
	if err != nil {
		return admin.Approval{}, err
	}
	for _, request := range recent {
		if request.Spoke != from || request.TokenSHA256 != token || !covers(request.Call, call) {
			continue
		}
		if request.State == wire.ApprovalApproved {
			if request, err = s.use(ctx, request.ID, attempt); err != nil {
				return admin.Approval{}, err
			}
		}
		if request.UsedBy == attempt || request.State == wire.ApprovalPending || request.State == wire.ApprovalDenied && s.Now().Before(request.Expires) {
			return request, nil
		}
	}
	if err := s.checkLimits(recent, call); err != nil {
		return admin.Approval{}, err
	}
	now := s.Now().UTC()
	request := admin.Approval{
		ID: strings.ToLower(wire.NewID()[:idLength]), Spoke: from, Call: call, TokenSHA256: token,
		State: wire.ApprovalPending, Created: now, Expires: now.Add(timeToDecide),
	}
	if _, err := s.records.Write(ctx, request.ID, request, 0); err != nil {
		return admin.Approval{}, unavailable(err)
	}
	s.Asked(ctx, request, s.link(request))
	return request, nil
}

// tokenOf returns the digest of the token that has made a call, or "" for any other kind of caller.
// Spokes know a token only by its name, which a new token can take once the old one is revoked.
func (s *Store) tokenOf(ctx context.Context, call wire.ApprovalCall) (string, error) {
	if call.Kind != proto.KindToken && call.Kind != proto.KindOwner {
		return "", nil
	}
	return s.Tokens.DigestOf(ctx, call.Caller)
}

// use marks an approved request as used by an attempt, unless another got there first.
func (s *Store) use(ctx context.Context, id, attempt string) (admin.Approval, error) {
	request, err := s.records.Update(ctx, id, func(a *admin.Approval, found bool) error {
		if !found || s.current(*a).State != wire.ApprovalApproved {
			return hubstore.ErrUnchanged
		}
		a.State, a.UsedBy = wire.ApprovalUsed, attempt
		return nil
	})
	return request, unavailable(err)
}

// checkCall checks a call's form, and compacts the JSON of its arguments, so that they compare
// equal to stored ones.
func checkCall(call *wire.ApprovalCall, attempt string) error {
	switch {
	case attempt == "" || max(len(attempt), len(call.Kind), len(call.Caller), len(call.Owner), len(call.Player)) > maxLabelBytes:
		return fmt.Errorf("it needs an attempt, and that and each part of the caller have at most %d bytes", maxLabelBytes)
	case len(call.Arguments) > wire.MaxApprovalArgumentBytes || !wire.IsObject(call.Arguments):
		return fmt.Errorf("the arguments must be a JSON object of at most %d bytes", wire.MaxApprovalArgumentBytes)
	case !call.Needed.Allows(proto.Write):
		return errors.New("the needed role must be write or admin")
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, call.Arguments)
	call.Arguments = compact.Bytes()
	return errors.Join(err, wire.CheckTopic("tool", call.Tool))
}

// covers reports whether a request is for exactly this call by this caller, in at least the role that it needs.
func covers(requested, call wire.ApprovalCall) bool {
	return sameCaller(requested, call) && requested.Tool == call.Tool && bytes.Equal(requested.Arguments, call.Arguments) && requested.Needed.Allows(call.Needed)
}

func sameCaller(a, b wire.ApprovalCall) bool {
	return a.Kind == b.Kind && a.Caller == b.Caller && a.Owner == b.Owner && a.Player == b.Player
}

// checkLimits refuses a new request from a caller who has made too many. An
// owner's tokens count as one caller, because the owner can make more of them.
func (s *Store) checkLimits(recent []admin.Approval, call wire.ApprovalCall) error {
	var own, all int
	for _, request := range recent {
		approved := request.DecidedBy != "" && request.State != wire.ApprovalDenied
		if approved || s.Now().Sub(request.Created) >= limitWindow {
			continue
		}
		all++
		if sameCaller(request.Call, call) || call.Owner != "" && call.Owner == request.Call.Owner {
			own++
		}
	}
	const advice = "in the last hour that were not approved; nothing was done and no admin was asked; each request counts until it is approved or an hour old"
	switch {
	case own >= maxPerCaller:
		return proto.Errorf(proto.Busy, "this call needs an admin's approval, but this caller has made %d requests "+advice, own)
	case all >= maxInAll:
		return proto.Errorf(proto.Busy, "this call needs an admin's approval, but there have been %d requests "+advice, all)
	}
	return nil
}
