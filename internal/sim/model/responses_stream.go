package model

import "net/http"

// responsesEvent is one event of a streamed response. Each kind uses only some of the fields.
type responsesEvent struct {
	Type     string          `json:"type"`
	Response *responsesReply `json:"response,omitempty"`
	Index    int             `json:"output_index"`
	Item     *responsesItem  `json:"item,omitempty"`
	ItemID   string          `json:"item_id,omitempty"`
	Delta    string          `json:"delta,omitempty"`
}

// stream sends the reply as events, with each item's text in one piece.
func (r responsesReply) stream(w http.ResponseWriter) {
	send := func(event responsesEvent) { sendEvent(w, "event: "+event.Type+"\n", event) }
	send(responsesEvent{Type: "response.created", Response: &responsesReply{ID: r.ID, Model: r.Model, Created: r.Created, Status: "in_progress"}})
	for i, item := range r.Output {
		empty := item
		empty.Content, empty.Arguments = nil, new("")
		send(responsesEvent{Type: "response.output_item.added", Index: i, Item: &empty})
		switch item.Type {
		case "message":
			send(responsesEvent{Type: "response.output_text.delta", Index: i, ItemID: item.ID, Delta: item.Content.Text()})
		case "function_call":
			send(responsesEvent{Type: "response.function_call_arguments.delta", Index: i, ItemID: item.ID, Delta: *item.Arguments})
		}
		send(responsesEvent{Type: "response.output_item.done", Index: i, Item: &item})
	}
	send(responsesEvent{Type: "response." + r.Status, Response: &r})
}
