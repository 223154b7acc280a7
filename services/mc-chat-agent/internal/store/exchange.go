package store

import (
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/llm"
)

// These limits make history keep less than the model first saw, because history is sent again with
// every question.
const (
	maxKeptResult    = 1500
	maxKeptAnswer    = 6000
	maxExchangeBytes = maxHistoryBytes / 2
)

// NewExchange returns what history keeps of a question. steps alternates the
// model's tool calls and their results.
func NewExchange(question llm.Message, steps []llm.Message, answer string) Exchange {
	closing := llm.FromModel(plaintext.Shorten(answer, maxKeptAnswer, cutMark))
	exchange := Exchange{question}
	for _, step := range steps {
		kept := llm.Message{FromModel: step.FromModel}
		for _, block := range step.Blocks {
			// Reasoning is not kept, because it is tied to a system prompt and earlier turns that
			// will have changed.
			if block.Kind != llm.Thinking && block.Kind != llm.RedactedThinking {
				block.Text = plaintext.Shorten(block.Text, maxKeptResult, cutMark)
				kept.Blocks = append(kept.Blocks, block)
			}
		}
		exchange = append(exchange, kept)
	}
	if exchange = append(exchange, closing); wire.Size(exchange) > maxExchangeBytes {
		return exchange.withoutToolCalls()
	}
	return exchange
}

// withoutToolCalls returns only the question and the answer.
func (e Exchange) withoutToolCalls() Exchange {
	if len(e) <= 2 {
		return e
	}
	return Exchange{e[0], e[len(e)-1]}
}

// cutMark ends a text that was too long to store whole.
const cutMark = "\n[The rest was not kept.]"
