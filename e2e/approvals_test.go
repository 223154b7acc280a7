package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/internal/sim/ntfy"
	"github.com/waygate/waygate/internal/testenv"
)

// kicker is a model that turns "kick NAME" into the command, and reports what came of it.
func kicker(_ context.Context, request model.Request) model.Reply {
	_, order, _ := strings.Cut(request.Question(), "> ")
	switch {
	case len(request.Results()) > 0:
		return model.Say("Result: " + request.Results().Text())
	case strings.HasPrefix(order, "kick "):
		return model.Use("run_command", `{"command":"`+order+`"}`)
	default:
		return model.Say("I was told: " + request.Question())
	}
}

// These expressions give the element that a tap in the middle of Approve would hit, and whether the page fits the screen.
const (
	underApprove = `(r => document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2).id)(document.getElementById("approve").getBoundingClientRect())`
	fitsScreen   = `document.documentElement.scrollWidth <= innerWidth`
)

func TestAKickFromChatIsApprovedOnAPhoneAndRunsOnce(t *testing.T) {
	var phone ntfy.Server
	server := httptest.NewServer(&phone)
	t.Cleanup(server.Close)
	c := newChatSite(t, kicker)
	c.game.Handle("kick", func(call *minecraft.Call) error {
		call.Reply("Kicked %s: Kicked by an operator", call.Word())
		return nil
	})
	c.site = c.with(map[string]string{"WAYGATE_NOTIFY": ntfy.URL(server.Listener.Addr().String(), "secret-topic")})
	c.Hub()
	frontSite, agentSite := c.joined("mcp-front"), c.joined("mc-chat-agent")
	front, agent := frontSite.Start("mcp-front"), agentSite.Start("mc-chat-agent")
	c.joined("mc-rcon").Start("mc-rcon")
	c.WaitForSpoke("mc-chat-agent", "default", "ready")
	restart := func() {
		front.Stop()
		agent.Stop()
		front, agent = frontSite.Start("mcp-front"), agentSite.Start("mc-chat-agent")
		c.WaitUntilReady()
		c.WaitForSpoke("mc-chat-agent", "default", "ready")
	}
	kicks := func() []string {
		return slices.DeleteFunc(c.game.Commands(), func(command string) bool {
			return !strings.HasPrefix(strings.TrimPrefix(command, "minecraft:"), "kick")
		})
	}
	adminToken := c.Waygate("token", "create", "boss", "--role", "admin")

	c.ask("Sam", "ai kick Alex", "forbidden")
	c.ask("Alex", "ai kick Sam", "approval_required")
	testenv.Eventually(t, "the phone is told", func() bool { return len(phone.Messages()) > 0 })
	note := phone.Messages()[0]
	harness.Contains(t, note.Title+"\n"+note.Body, "Approval needed", "Alex (an operator, in chat)", "command: kick Sam", c.URL("/-/approvals/"))
	restart()

	b := openChromium(c.site)
	b.Emulate(360, 740, "light")
	b.Load(http.StatusUnauthorized, chromedp.Navigate(note.Click))
	b.Load(http.StatusOK, chromedp.SendKeys(chromedp.CSS("#token"), adminToken), harness.Click("button.primary"))
	harness.Contains(t, b.Text("main"), "Alex (an operator, in chat)", "run_command", "command: kick Sam")
	// A tap in the page's first moment, as the second of a double tap on the page before, hits no button.
	if hit := harness.Evaluate[string](b.Tab, `(f => { f.hidden = true; f.offsetHeight; f.hidden = false; document.getAnimations().forEach(a => a.pause()); return `+underApprove+` })(document.querySelector(".decide"))`); hit != "" {
		t.Errorf("an early tap hits %q", hit)
	}
	harness.Evaluate[bool](b.Tab, `document.getAnimations().forEach(a => a.finish()), true`)
	if !harness.Evaluate[bool](b.Tab, fitsScreen+` && `+underApprove+` === "approve" && document.getElementById("approve").offsetHeight >= 44`) {
		t.Error("the page or its button does not suit a phone")
	}
	if len(kicks()) > 0 {
		t.Fatalf("%q ran before it was approved", kicks())
	}
	from := len(c.game.Messages())
	middle := harness.Evaluate[[]float64](b.Tab, `(r => [r.x + r.width / 2, r.y + r.height / 2])(document.getElementById("approve").getBoundingClientRect())`)
	b.Do(chromedp.MouseClickXY(middle[0], middle[1]), chromedp.MouseClickXY(middle[0], middle[1]))
	c.waitForChat(from, "Kicked Sam")
	harness.Contains(t, c.shown(from), "An admin approved run_command (command: kick Sam), and I ran it.")

	restart()
	c.ask("Alex", "ai hello", "I was told")
	b.Load(http.StatusOK, chromedp.Navigate(c.URL("/-/approvals")))
	harness.Contains(t, b.Text("#requests"), "Approved and used", "kick Sam")
	b.Load(http.StatusOK, chromedp.Navigate(c.URL("/")))
	if len(kicks()) != 1 || len(phone.Messages()) != 1 {
		t.Errorf("the server ran %q, and the phone got %+v", kicks(), phone.Messages())
	}

	// An assistant's call is decided in a terminal.
	writer := c.with(map[string]string{"WAYGATE_TOKEN": c.Waygate("token", "create", "writer", "--role", "write", "--approve-writes")})
	writer.Fails([]string{"invalid_arguments"}, "waygate", "call", "mc_run_script", "name=place_template")
	writer.Fails([]string{"approval_required", c.URL("/-/approvals/")}, "waygate", "call", "mc_run_command", "command=time set day")
	waiting := c.Waygate("approvals")
	harness.Contains(t, waiting, "pending", "writer", "command: time set day")
	id := regexp.MustCompile(`^\w+`).FindString(waiting)
	harness.Contains(t, c.Waygate("approvals", "approve", id), "approved")
	writer.Waygate("call", "mc_run_command", "command=time set day")
	c.Fails([]string{"already used"}, "waygate", "approvals", "deny", id)
	writer.Fails([]string{"approval_required"}, "waygate", "call", "mc_run_command", "command=stop")
	c.Waygate("approvals", "deny", regexp.MustCompile(`^\w+`).FindString(c.Waygate("approvals")))
	writer.Fails([]string{"forbidden", "an admin denied"}, "waygate", "call", "mc_run_command", "command=stop")

	harness.Contains(t, c.Waygate("notify", "test"), "Destination 1 (ntfy): sent.")
	kinds := strings.Join(strings.Fields(c.Waygate("notify", "kinds")), " ")
	harness.Contains(t, kinds, "offline yes 1", "mc.unreachable yes 1", "mc.lag yes 1", "mc.snapshot_failed yes 1", "mc.join no -")
	check(t, c.game.Crash("Ticking entity", "java.lang.NullPointerException: @everyone"))
	testenv.Eventually(t, "the phone is told of the crash", func() bool {
		return slices.ContainsFunc(phone.Messages(), func(m ntfy.Message) bool {
			return m.Title == "Minecraft crashed" && m.Priority == "high" && strings.Contains(m.Body, "The report is crash-") && !strings.Contains(m.Body, "@")
		})
	})
	server.Close()
	c.Fails([]string{"Destination 1 (ntfy): FAILED", "refused"}, "waygate", "notify", "test")
}
