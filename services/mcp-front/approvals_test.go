package mcpfront_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/sim/ntfy"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
)

// askApproval makes a call that must need approval, and returns the request from the result's _meta.
func (c client) askApproval(tool, arguments string) proto.Approval {
	c.t.Helper()
	answer := c.startCall(c.t.Context(), tool, arguments).last()
	var result struct {
		Meta struct {
			Approval proto.Approval `json:"waygate/approval"`
		} `json:"_meta"`
	}
	if json.Unmarshal(answer["result"], &result) != nil || result.Meta.Approval.ID == "" || !strings.HasPrefix(textOf(answer), "approval_required: ") {
		c.t.Fatalf("%s did not ask for approval: %s", tool, answer)
	}
	return result.Meta.Approval
}

// browse returns a function that gets a page, or posts a form to it, as a browser that has signed in with a token.
func (r *rig) browse(token string) func(page string, form url.Values) (int, string) {
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}
	visit := func(page string, form url.Values) (int, string) {
		request, _ := http.NewRequestWithContext(r.t.Context(), map[bool]string{true: http.MethodGet, false: http.MethodPost}[form == nil], page, strings.NewReader(form.Encode()))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := browser.Do(request)
		if err != nil {
			r.t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(body)
	}
	visit("http://"+r.front.Addr+"/-/sign-in", url.Values{"token": {token}})
	return visit
}

func TestOnlyAnAdminsSignInApprovesACall(t *testing.T) {
	t.Parallel()
	var phone ntfy.Server
	working := httptest.NewServer(&phone)
	t.Cleanup(working.Close)
	release := make(chan struct{})
	dead := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	t.Cleanup(dead.Close)
	settings := config.Settings{"WAYGATE_NOTIFY": dead.URL + " " + ntfy.URL(working.Listener.Addr().String(), "phone")}
	r := newRig(t, settings)
	adminToken, writeToken := r.token("boss", proto.Admin, "", "", ""), r.token("laptop", proto.Write, "", "", "")
	writer := r.client(modern, writeToken)

	const arguments = `{"text":"<b>Sam</b>"}`
	request := writer.askApproval("test_purge", arguments)
	testenv.Eventually(t, "the phone is told while the other destination hangs", func() bool { return len(phone.Messages()) > 0 })
	close(release)
	equal(t, "the link", phone.Messages()[0].Click, request.URL)
	r.stop()
	r.startFront(settings)

	path := strings.TrimPrefix(request.URL, "http://"+r.front.Addr)
	careful, err := admin.CreateToken.Ask(t.Context(), r.operator, admin.Token{Name: "careful", Role: proto.Admin, ApproveWrites: true})
	equal(t, "error", err, nil)
	equal(t, "status for the link alone", r.get(path, "").status, http.StatusUnauthorized)
	equal(t, "status for an admin's bearer token", r.get(path, adminToken).status, http.StatusUnauthorized)
	for _, token := range []string{writeToken, careful.Secret} {
		status, page := r.browse(token)(request.URL, nil)
		equal(t, "refused, and shown nothing", status == http.StatusUnauthorized && !strings.Contains(page, "Sam"), true)
	}

	visit := r.browse(adminToken)
	_, home := visit("http://"+r.front.Addr+"/", nil)
	contains(t, home, "1 request waiting for your approval")
	_, page := visit(request.URL, nil)
	contains(t, page, "laptop", "purge", "text: &lt;b&gt;Sam&lt;/b&gt;")
	status, _ := visit(request.URL, url.Values{"decision": {"approve"}})
	equal(t, "status without the form's token", status, http.StatusForbidden)
	writer.askApproval("test_purge", arguments)
	csrf := regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(page)[1]
	for range 2 { // This is a double tap.
		_, page = visit(request.URL, url.Values{"decision": {"approve"}, "csrf": {csrf}})
		contains(t, page, ">Approved<", "Decided by boss", "Withdraw now")
	}
	contains(t, writer.call("test_purge", arguments), `"role":"write"`)
	_, page = visit(request.URL, url.Values{"decision": {"deny"}, "csrf": {csrf}})
	contains(t, page, "already used, so this decision came too late")
	equal(t, "calls that ran", r.game.Pokes.Load(), 1)
	equal(t, "notifications", len(phone.Messages()), 1)

	// A token that needs approval for every write reads as its role allows.
	assistant := r.client(legacy, careful.Secret)
	contains(t, assistant.call("hub_audit_log", `{}`), `"approval":"`+request.ID+`"`)
	contains(t, assistant.call("test_echo", `{"text":"hello"}`), "hello")
	assistant.askApproval("test_echo", `{"need":"write"}`)
	_, err = admin.DecideApproval.Ask(t.Context(), r.operator, admin.Decision{ID: assistant.askApproval("test_poke", `{}`).ID, Approve: true})
	equal(t, "error", err, nil)
	assistant.call("test_poke", `{}`)
	assistant.askApproval("test_poke", `{}`)
	equal(t, "calls that ran", r.game.Pokes.Load(), 2)
}
