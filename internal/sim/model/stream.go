package model

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// event is one of the Messages API's server-sent events.
type event struct {
	Type    string            `json:"type"`
	Message *response         `json:"message,omitempty"`
	Index   *int              `json:"index,omitempty"`
	Block   json.RawMessage   `json:"content_block,omitempty"`
	Delta   map[string]string `json:"delta,omitempty"`
	Usage   map[string]int    `json:"usage,omitempty"`
}

// stream sends the response as the API does: input is counted in the first
// event, and output only in the last but one.
func (r response) stream(w http.ResponseWriter) {
	send := func(e event) { sendEvent(w, "event: "+e.Type+"\n", e) }
	start := r
	start.Content, start.StopReason, start.Usage.Output = Content{}, "", 1
	send(event{Type: "message_start", Message: &start})
	send(event{Type: "ping"})
	for i, block := range r.Content {
		opening, deltas := block.pieces()
		send(event{Type: "content_block_start", Index: &i, Block: json.RawMessage(opening)})
		for _, delta := range deltas {
			send(event{Type: "content_block_delta", Index: &i, Delta: delta})
		}
		send(event{Type: "content_block_stop", Index: &i})
	}
	send(event{Type: "message_delta", Delta: map[string]string{"stop_reason": r.StopReason}, Usage: map[string]int{"output_tokens": r.Usage.Output}})
	send(event{Type: "message_stop"})
}

// pieces returns the empty block that opens a streamed block, and the deltas that fill it.
func (b Block) pieces() (opening string, deltas []map[string]string) {
	switch b.Type {
	case "thinking":
		return `{"type":"thinking","thinking":""}`, []map[string]string{
			{"type": "thinking_delta", "thinking": b.Thinking},
			{"type": "signature_delta", "signature": b.Signature},
		}
	case "tool_use":
		opening = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, b.ID, b.Name)
		return opening, []map[string]string{{"type": "input_json_delta", "partial_json": string(b.Input)}}
	}
	return `{"type":"text","text":""}`, []map[string]string{{"type": "text_delta", "text": b.Text}}
}

func sendEvent(w http.ResponseWriter, fields string, data any) {
	w.Header().Set("Content-Type", "text/event-stream")
	encoded, _ := json.Marshal(data) // The simulator's own types always encode.
	fmt.Fprintf(w, "%sdata: %s\n\n", fields, encoded)
	_ = http.NewResponseController(w).Flush() // This fails only if the client has gone.
}
