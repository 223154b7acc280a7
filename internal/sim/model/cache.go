package model

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

const bytesPerToken = 4

type usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

// prefix is a request up to the end of one tool or block.
type prefix struct {
	digest [32]byte
	tokens int
	marked bool // marked is true if the last tool or block has cache_control.
}

// prefixes returns every prefix of the request, in the order in which the API caches: tools,
// system, messages.
func (r Request) prefixes() []prefix {
	all := []prefix{{}}
	add := func(part any, mark *CacheControl) {
		data, _ := json.Marshal(part) // It was decoded from JSON, so it encodes.
		last := all[len(all)-1]
		all = append(all, prefix{sha256.Sum256(append(last.digest[:], data...)), last.tokens + len(data)/bytesPerToken, mark != nil})
	}
	for _, tool := range r.Tools {
		add(Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema}, tool.CacheControl)
	}
	blocks := slices.Clone(r.System)
	for _, message := range r.Messages {
		blocks = append(blocks, message.Content...)
	}
	for _, block := range blocks {
		mark := block.CacheControl
		block.CacheControl = nil
		add(block, mark)
	}
	return all
}

// Tokens returns the size of the request, at four bytes a token.
func (r Request) Tokens() int {
	prefixes := r.prefixes()
	return prefixes[len(prefixes)-1].tokens
}

func (r Request) breakpoints() []prefix {
	return slices.DeleteFunc(r.prefixes(), func(p prefix) bool { return !p.marked })
}

// measure returns a request's token usage, and updates the prompt cache. Unlike the real cache,
// this one has no minimum size and never expires.
func (s *Server) measure(r Request, reply Content) usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	prefixes := r.prefixes()
	known, read, written := 0, 0, 0
	for _, p := range prefixes {
		if s.cache[p.digest] {
			known = p.tokens
		}
		if p.marked {
			s.cache[p.digest], read, written = true, known, p.tokens
		}
	}
	output, _ := json.Marshal(reply)
	return usage{
		Input: prefixes[len(prefixes)-1].tokens - written, Output: min(len(output)/bytesPerToken, r.MaxTokens),
		CacheRead: read, CacheWrite: written - read,
	}
}

// sign returns the signature of a turn's thinking, which is a hash of it and of everything before
// that turn.
func (r Request) sign(turn int, thinking string) string {
	r.Messages = r.Messages[:turn]
	before := r.prefixes()
	return fmt.Sprintf("%x", sha256.Sum256(append(before[len(before)-1].digest[:], thinking...)))
}
