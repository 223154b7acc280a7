package avatars

import (
	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/model"
)

// mind is the model behind the avatar alder. The test gives its answers.
type mind struct {
	site   site
	puppet model.Puppet
	// Ask is the request that waits for an answer.
	model.Ask
}

func newMind(s site) *mind {
	m := &mind{site: s, puppet: model.NewPuppet()}
	server := must(model.Start(m.puppet.Script))
	s.T.Cleanup(func() {
		server.Stop()
		if rejected := server.Rejected(); len(rejected) > 0 {
			s.T.Errorf("the model rejected requests: %q", rejected)
		}
	})
	s.Env["RSBOT_ANTHROPIC_URL"] = server.URL()
	return m
}

func (m *mind) listen() {
	m.site.T.Helper()
	var ok bool
	if m.Ask, ok = m.puppet.Next(2 * harness.Patience); !ok {
		m.site.T.Fatalf("the agent asked the model nothing:\n%s", m.site.Waygate("call", "rsbot_avatar_log", "avatar=alder"))
	}
}

// prompted waits for the next turn, whose prompt must have each text.
func (m *mind) prompted(texts ...string) {
	m.site.T.Helper()
	m.listen()
	harness.Contains(m.site.T, m.Prompt(), texts...)
}

// use answers with a tool call, and returns its result.
func (m *mind) use(tool string, input map[string]string) string {
	m.site.T.Helper()
	m.Use(tool, input)
	m.listen()
	return m.Results().Text()
}

func (m *mind) execute(code string) string {
	m.site.T.Helper()
	return m.use("execute_code", map[string]string{"bot_name": "alder", "code": code})
}

func (m *mind) shell(command string) string {
	m.site.T.Helper()
	return m.use("bash", map[string]string{"command": command, "description": "Run a command"})
}
