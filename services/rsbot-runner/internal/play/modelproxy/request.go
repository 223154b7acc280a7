package modelproxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxDepth = 16

// These are the fields that pass. Others are dropped rather than refused, so that a newer
// engine keeps working. Among them are those that reach the web (mcp_servers,
// web_search_options, plugins) or change the price (speed, service_tier, models, n).
var (
	messagesFields = strings.Fields(`model messages system tools tool_choice max_tokens stream temperature top_p top_k
		stop_sequences metadata thinking output_config output_format context_management cache_control`)
	chatFields = strings.Fields(`model messages tools tool_choice parallel_tool_calls max_tokens max_completion_tokens stream
		temperature top_p stop seed frequency_penalty presence_penalty response_format reasoning_effort verbosity`)
	// responsesFields also omits the Responses API's fields for stored conversations and background
	// runs.
	responsesFields = strings.Fields(`model input instructions tools tool_choice parallel_tool_calls max_output_tokens stream
		temperature top_p reasoning text include prompt_cache_key`)

	fieldsByRoute = map[string][]string{messagesPath: messagesFields, countPath: messagesFields, chatPath: chatFields, responsesPath: responsesFields}
)

// knownTypes are the values that "type" may have, at any depth. Every tool that a provider runs, and every source
// that it fetches, has a type of its own, so this list shuts them all out.
var knownTypes = strings.Fields(`text image image_url document base64 content thinking redacted_thinking
	tool_use tool_result tool_reference tool_addition tool_removal tool_definition direct custom function
	auto any tool none ephemeral adaptive between_tools enabled disabled json_schema json_object
	clear_thinking_20251015 clear_tool_uses_20250919 all thinking_turns tool_uses input_tokens tokens
	reasoning.text reasoning.summary reasoning.encrypted
	message input_text output_text input_image refusal function_call function_call_output reasoning reasoning_text summary_text`)

// opaqueKeys hold schemas and tools' arguments, which a provider only shows to the model.
var opaqueKeys = []string{"input", "input_schema", "parameters", "schema"}

// request is a body that may go to the provider.
type request struct {
	body      []byte
	maxTokens int64 // This is zero if the request sets no limit.
}

// validate checks a body and rebuilds it from the fields that pass, each byte for byte.
func (p *Proxy) validate(route string, body []byte) (request, error) {
	if !json.Valid(body) || !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return request{}, errors.New("the body is not a JSON object")
	}
	allowed := fieldsByRoute[route]
	fields := map[string]json.Token{}
	kept := make([]byte, 0, len(body))
	// The body is valid JSON, so the decoder cannot fail.
	d := json.NewDecoder(bytes.NewReader(body))
	d.UseNumber()
	for _, _ = d.Token(); d.More(); {
		name := nextKey(d)
		if !slices.Contains(allowed, name) {
			_ = d.Decode(new(json.RawMessage))
			continue
		}
		// Rename max_tokens for OpenAI itself, whose reasoning models refuse that name. Other
		// servers know only max_tokens.
		if name == "max_tokens" && strings.HasPrefix(p.Credential.BaseURL, openAIURL) {
			name = "max_completion_tokens"
		}
		if _, seen := fields[name]; seen {
			return request{}, fmt.Errorf("%s is given twice", name)
		}
		start := d.InputOffset()
		fields[name], _ = d.Token()
		if err := validateValue(d, fields[name], 0); err != nil {
			return request{}, fmt.Errorf("%s: %w", name, err)
		}
		kept = append(fmt.Appendf(kept, ",%q:", name), bytes.TrimLeft(body[start:d.InputOffset()], ": \t\r\n")...)
	}
	if fields["model"] != p.Model {
		return request{}, fmt.Errorf("this avatar's model is %s, and it may use no other", p.Model)
	}
	if stream, given := fields["stream"]; given && stream != true && stream != false {
		return request{}, errors.New("stream must be true or false")
	}
	if route == chatPath && fields["stream"] == true {
		kept = append(kept, `,"stream_options":{"include_usage":true}`...)
	}
	if route == responsesPath {
		kept = append(kept, `,"store":false`...)
	}
	kept[0] = '{' // It replaces the first comma.
	return request{append(kept, '}'), max(0, integer(fields["max_tokens"]), integer(fields["max_completion_tokens"]), integer(fields["max_output_tokens"]))}, nil
}

// validateValue reads the rest of the value that starts with first, and returns why it may not pass.
// It reads tokens rather than a struct, so that it sees every key, even one that is repeated or
// in another letter case. Servers differ in which of those they heed.
func validateValue(d *json.Decoder, first json.Token, depth int) error {
	if _, nests := first.(json.Delim); !nests {
		return nil
	}
	if depth > maxDepth {
		return errors.New("it is nested too deeply")
	}
	for d.More() {
		var name string
		if first == json.Delim('{') {
			name = strings.ToLower(nextKey(d))
		}
		if slices.Contains(opaqueKeys, name) {
			_ = d.Decode(new(json.RawMessage))
			continue
		}
		member, _ := d.Token()
		switch text, isText := member.(string); {
		case name == "type" && member != nil && !slices.Contains(knownTypes, text):
			return fmt.Errorf("the type %.40q is not passed; tools and sources on the provider's side are not available", fmt.Sprint(member))
		case name == "file_id" && member != nil:
			return errors.New("the provider's stored files are not available; send the data itself")
		case strings.HasSuffix(name, "url") && isText && !strings.HasPrefix(text, "data:"):
			return errors.New("the provider may not fetch a URL; send the data itself")
		}
		if err := validateValue(d, member, depth+1); err != nil {
			return err
		}
	}
	_, err := d.Token() // This is the closing bracket.
	return err
}

func nextKey(d *json.Decoder) string {
	key, _ := d.Token()
	return key.(string)
}

// integer returns a token's value, or 0 if it is not a whole number.
func integer(token json.Token) int64 {
	number, _ := token.(json.Number)
	n, _ := number.Int64()
	return n
}
