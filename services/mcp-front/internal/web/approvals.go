package web

import (
	"net/http"
	"net/url"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
	"github.com/waygate/waygate/services/mcp-front/internal/gateway/approval"
	"github.com/waygate/waygate/services/mcp-front/internal/statuspage"
)

// isApprover reports whether a visitor may decide any requests. A bearer
// token is not enough, because that is what an assistant holds.
func isApprover(r *http.Request, visitor statuspage.Visitor) bool {
	inBrowser := visitor.SignedIn || r.Header.Get("Authorization") == ""
	return inBrowser && approval.MayDecide(visitor.Principal, visitor.Game, visitor.Instance)
}

// forApprovers lets only an approver reach a handler, and answers anyone else with the sign-in form.
func (g *Gate) forApprovers(serve visitorHandler) visitorHandler {
	return func(w http.ResponseWriter, r *http.Request, visitor statuspage.Visitor) {
		if isApprover(r, visitor) {
			serve(w, r, visitor)
			return
		}
		const problem = "Only an admin who has signed in can see and decide requests."
		g.audit.Refused(audit.Refusal(visitor.Name, approval.Path, proto.Errorf(proto.Forbidden, problem)))
		g.askToSignIn(w, r, problem)
	}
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

func (g *Gate) listApprovals(w http.ResponseWriter, r *http.Request, visitor statuspage.Visitor) {
	requests, err := g.site.Approvals.List(r.Context(), visitor.Principal)
	if err != nil {
		g.writeProblem(w, "The requests cannot be shown", err)
		return
	}
	g.site.Page.WriteApprovals(w, requests)
}

func (g *Gate) showApproval(w http.ResponseWriter, r *http.Request, visitor statuspage.Visitor) {
	request, err := g.site.Approvals.Get(r.Context(), visitor.Principal, r.PathValue("id"))
	if err != nil {
		g.writeProblem(w, "The request cannot be shown", err)
		return
	}
	g.site.Page.WriteApproval(w, visitor, request)
}

// decideApproval leads back to the request's page, which shows the decision. A second tap on the same button changes nothing.
func (g *Gate) decideApproval(w http.ResponseWriter, r *http.Request, visitor statuspage.Visitor) {
	id, choice := r.PathValue("id"), r.PostForm.Get("decision")
	err := proto.Errorf(proto.InvalidArguments, "Choose Approve or Deny.")
	if choice == "approve" || choice == "deny" {
		_, err = g.site.Approvals.Decide(uninterrupted(r), visitor.Principal, admin.Decision{ID: id, Approve: choice == "approve"})
	}
	if err != nil {
		g.writeProblem(w, "Your decision had no effect", err)
		return
	}
	http.Redirect(w, r, approval.Path+"/"+url.PathEscape(id), http.StatusSeeOther)
}
