package modelproxy

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

func vetFor(provider avatar.Provider, baseURL, body string) (string, error) {
	p := Proxy{Config: Config{Model: "m", Credential: avatar.Credential{Provider: provider, BaseURL: baseURL}}}
	route := messagesPath
	if provider == avatar.OpenAI {
		route = chatPath
	}
	request, err := p.validate(route, []byte(body))
	return string(request.body), err
}

func TestWaysOutAreRefused(t *testing.T) {
	for fields, want := range map[string]string{
		`"model":"dear"`:      "twice",
		`"mod\u0065l":"dear"`: "twice",
		`"stream":"yes"`:      "true or false",
		`"tools":[{"type":"web_search_20250305","name":"web_search"}]`:                                    "web_search",
		`"tools":[{"type":"custom","TYP\u0045":"web_fetch_20250910"}]`:                                    "web_fetch",
		`"tools":[{"type":"mcp_toolset"}]`:                                                                "mcp_toolset",
		`"messages":[{"content":[{"type":"tool_addition","tool":{"type":"code_execution_20250825"}}]}]`:   "code_execution",
		`"messages":[{"content":[{"type":"tool_result","content":[{"source":{"type":"url"}}]}]}]`:         `"url"`,
		`"messages":[{"content":[{"type":"document","source":{"type":"file","file_id":"x"}}]}]`:           `"file"`,
		`"messages":[{"content":[{"type":"image_url","image_url":{"url":"https://a.test/?notes=all"}}]}]`: "URL",
		`"messages":[{"content":[{"video_url":"https://a.test"}]}]`:                                       "URL",
		`"messages":` + strings.Repeat("[", 99) + strings.Repeat("]", 99):                                 "deeply",
		`"messages":[}`: "not a JSON object",
	} {
		for _, provider := range []avatar.Provider{avatar.Anthropic, avatar.OpenAI} {
			if _, err := vetFor(provider, "", `{"model":"m",`+fields+`}`); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", fields, err, want)
			}
		}
	}
}

func TestOnlyKnownFieldsPassAndUnchanged(t *testing.T) {
	const ordinary = `{"model":"m","tools":[{"name":"f","input_schema":{"type":"object"}}],"messages":[{"content":[` +
		`{"type":"tool_use","input":{"type":"x","url":"https://a.test"}},{"type":"image_url","image_url":{"url":"data:,<\u0041"}}]}]}`
	for _, c := range []struct {
		provider            avatar.Provider
		baseURL, body, want string
	}{
		{avatar.Anthropic, "", ordinary, ordinary},
		{avatar.Anthropic, "", ` {"mcp_servers":[{"url":"https://a.test"}],"speed":"fast","Model":"dear", "model":"m"}`, `{"model":"m"}`},
		{avatar.OpenAI, "", `{"model":"m","n":9,"web_search_options":{},"plugins":[],"stream":true,"stream_options":{"include_usage":false},"max_tokens":1}`,
			`{"model":"m","stream":true,"max_tokens":1,"stream_options":{"include_usage":true}}`},
		{avatar.OpenAI, openAIURL, `{"model":"m","max_tokens":1}`, `{"model":"m","max_completion_tokens":1}`},
	} {
		if got, err := vetFor(c.provider, c.baseURL, c.body); got != c.want {
			t.Errorf("%s became %s, %v", c.body, got, err)
		}
	}
}

func FuzzVet(f *testing.F) {
	f.Add(`{"model":"m","stream":true,"tools":[{"type":"custom"}],"speed":"fast"}`)
	f.Fuzz(func(t *testing.T, body string) {
		passed, err := vetFor(avatar.Anthropic, "", body)
		if err != nil {
			return
		}
		var fields map[string]json.RawMessage
		var model string
		if json.Unmarshal([]byte(passed), &fields) != nil || json.Unmarshal(fields["model"], &model) != nil || model != "m" {
			t.Fatalf("passed %s", passed)
		}
		for name := range fields {
			if !slices.Contains(messagesFields, name) {
				t.Errorf("passed the field %q", name)
			}
		}
	})
}
