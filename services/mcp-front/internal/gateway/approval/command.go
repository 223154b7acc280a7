package approval

import (
	"context"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

// operator is whoever runs the waygate command. Only the operator's hub user can send its requests.
var operator = access.Principal{Token: admin.Token{Name: access.LocalName, Role: proto.Admin}}

func (s *Store) listForOperator(ctx context.Context, _ admin.None) (admin.Approvals, error) {
	requests, err := s.List(ctx, operator)
	return admin.Approvals{Approvals: requests}, err
}

func (s *Store) decideForOperator(ctx context.Context, decision admin.Decision) (admin.Approval, error) {
	return s.Decide(ctx, operator, decision)
}
