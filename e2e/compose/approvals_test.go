//go:build linux

package compose

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/ntfy"
	"github.com/waygate/waygate/internal/testenv"
)

// approvalAndNotification runs a stand-in for ntfy on the front's own loopback.
func (s *stack) approvalAndNotification(t *testing.T) {
	s.configure(t, "WAYGATE_NOTIFY="+ntfy.URL("127.0.0.1:8099", "secret-topic")+"#kinds=approval", "WAYGATE_NOTIFY_QUIET=03:00-03:01,Europe/Berlin")
	s.compose(t, "up", "--detach", "--wait", "mcp-front")
	s.docker(t, "run", "--detach", "--name", "phone", "--network", "container:"+containerName("mcp-front"),
		"--entrypoint", "/bin/standin", s.images["grafana/grafana"], "ntfy")
	token := s.waygate(t, "token", "create", "careful", "--role", "write", "--approve-writes")
	const arguments = `{"content":"The mine is closed.","shared":true}`
	var id string
	testenv.Eventually(t, "the call needs approval", func() bool {
		_, err := s.tryCall(t, frontURL, token, "mc_remember", arguments)
		id = strings.TrimPrefix(regexp.MustCompile(`/-/approvals/\w+`).FindString(fmt.Sprint(err)), "/-/approvals/")
		return id != ""
	})
	testenv.Eventually(t, "the phone is told", func() bool {
		return strings.Contains(s.docker(t, "logs", "phone"), "http://localhost:8770/-/approvals/"+id)
	})
	harness.Contains(t, s.waygate(t, "notify", "test"), "sent")
	harness.Contains(t, s.waygate(t, "approvals", "approve", id), "The mine is closed.")
	_, err := s.tryCall(t, frontURL, token, "mc_remember", arguments)
	check(t, err)
	_, err = s.tryCall(t, frontURL, token, "mc_remember", arguments)
	harness.Contains(t, fmt.Sprint(err), "approval_required")
	if logs := s.compose(t, "logs"); strings.Contains(logs, "secret-topic") {
		t.Errorf("the logs hold the topic:\n%s", logs)
	}

	s.docker(t, "rm", "--force", "phone")
	s.configure(t)
	s.compose(t, "up", "--detach", "--wait", "mcp-front")
}
