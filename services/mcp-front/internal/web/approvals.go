package web

import (
	"context"
	"net/http"
	"net/url"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/gateway/approval"
	"github.com/waygate/waygate/services/mcp-front/internal/statuspage"
)

func (g *Gate) routeApprovals() {
	g.mux.HandleFunc("GET "+approval.Path, g.onceOpen(g.listApprovals))
	g.mux.HandleFunc("GET "+approval.Path+"/{id}", g.onceOpen(g.showApproval))
	g.mux.HandleFunc("POST "+approval.Path+"/{id}", g.onceOpen(g.decideApproval))
}

// isApprover reports whether a visitor may decide any requests. A bearer
// token is not enough, because that is what an assistant holds.
func isApprover(r *http.Request, visitor statuspage.Visitor) bool {
	inBrowser := visitor.SignedIn || r.Header.Get("Authorization") == ""
	return inBrowser && approval.MayDecide(visitor.Principal, visitor.Game, visitor.Instance)
}

// requireApprover reports whether the visitor is an approver, and answers anyone else with the
// sign-in form.
func (g *Gate) requireApprover(w http.ResponseWriter, r *http.Request, visitor statuspage.Visitor) bool {
	if isApprover(r, visitor) {
		return true
	}
	const problem = "Only an admin who has signed in can see and decide requests."
	g.audit.Refused(refusal(visitor.Name, approval.Path, proto.Errorf(proto.Forbidden, problem)))
	challenge(w)
	g.askToSignIn(w, r, problem)
	return false
}

// pendingApprovals counts the requests that wait for a visitor, for the status page.
func (g *Gate) pendingApprovals(r *http.Request, visitor statuspage.Visitor) (count int) {
	if !isApprover(r, visitor) || !g.site.Approvals.Conn.IsConnected() {
		return 0
	}
	requests, _ := g.site.Approvals.List(r.Context(), visitor.Principal) // The page says if the hub has a problem.
	for _, request := range requests {
		if request.State == wire.ApprovalPending {
			count++
		}
	}
	return count
}

func (g *Gate) listApprovals(w http.ResponseWriter, r *http.Request) {
	visitor, ok := g.visitor(w, r)
	if !ok || !g.requireApprover(w, r, visitor) {
		return
	}
	requests, err := g.site.Approvals.List(r.Context(), visitor.Principal)
	if err != nil {
		g.writeProblem(w, "The requests cannot be shown", err)
		return
	}
	g.site.Page.WriteApprovals(w, requests)
}

func (g *Gate) showApproval(w http.ResponseWriter, r *http.Request) {
	visitor, ok := g.visitor(w, r)
	if !ok || !g.requireApprover(w, r, visitor) {
		return
	}
	request, err := g.site.Approvals.Get(r.Context(), visitor.Principal, r.PathValue("id"))
	if err != nil {
		g.writeProblem(w, "The request cannot be shown", err)
		return
	}
	g.site.Page.WriteApproval(w, visitor, request)
}

// decideApproval leads back to the request's page, which shows the decision. A second tap on the same button changes nothing.
func (g *Gate) decideApproval(w http.ResponseWriter, r *http.Request) {
	visitor, ok := g.formSender(w, r)
	if !ok || !g.requireApprover(w, r, visitor) {
		return
	}
	id, choice := r.PathValue("id"), r.PostForm.Get("decision")
	err := proto.Errorf(proto.InvalidArguments, "Choose Approve or Deny.")
	if choice == "approve" || choice == "deny" {
		// A second tap makes the browser abandon the first request, which must not stop halfway.
		_, err = g.site.Approvals.Decide(context.WithoutCancel(r.Context()), visitor.Principal, admin.Decision{ID: id, Approve: choice == "approve"})
	}
	if err != nil {
		g.writeProblem(w, "Your decision had no effect", err)
		return
	}
	http.Redirect(w, r, approval.Path+"/"+url.PathEscape(id), http.StatusSeeOther)
}
