package statuspage

import (
	"math"
	"net/http"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/wire"
)

type approvalState struct{ Label, Tone, Note string }

// approvalStates gives each state of a request its words and its colour.
var approvalStates = map[wire.ApprovalState]approvalState{
	wire.ApprovalPending:  {"Waiting", "warn", ""},
	wire.ApprovalApproved: {"Approved", "good", "It can run once. The chat agent carries on by itself; any other assistant must be told to try again."},
	wire.ApprovalUsed:     {"Approved and used", "good", "The call was started, and cannot run again without a new approval."},
	wire.ApprovalDenied:   {"Denied", "bad", "Nothing was done."},
	wire.ApprovalExpired:  {"Expired", "idle", "Nothing was done, because the time ran out or the caller was revoked."},
}

type approvalView struct {
	admin.Approval
	approvalState
	Pending, Unused  bool
	Place, Ago, Left string
	CSRFToken        string
}

func describeApproval(request admin.Approval, now time.Time) approvalView {
	return approvalView{
		Approval: request, approvalState: approvalStates[request.State],
		Pending: request.State == wire.ApprovalPending, Unused: request.State == wire.ApprovalApproved,
		Place: wire.Place(request.Spoke.Game, request.Spoke.Instance), Ago: ago(request.Created, now),
		Left: count(int(math.Ceil(request.Expires.Sub(now).Minutes())), "minute"),
	}
}

// WriteApproval writes one request for approval, with buttons if it is still to be decided.
func (p *Page) WriteApproval(w http.ResponseWriter, visitor Visitor, request admin.Approval) {
	view := describeApproval(request, time.Now())
	view.CSRFToken = visitor.CSRFToken
	p.write(w, http.StatusOK, "approval.html", view, policy)
}

// WriteApprovals writes the list of requests. It has no buttons, so that a
// second tap cannot decide the request that has moved up under the finger.
func (p *Page) WriteApprovals(w http.ResponseWriter, requests []admin.Approval) {
	var views []approvalView
	for _, request := range requests {
		views = append(views, describeApproval(request, time.Now()))
	}
	p.write(w, http.StatusOK, "approvals.html", views, policy)
}
