package minecraft

import (
	"encoding/json"
	"slices"
	"strings"
)

// Message is what one tellraw command showed.
type Message struct {
	To   []string // To lists the players who saw it.
	Text string   // Text has no styling.
}

// Messages returns all that tellraw has shown, oldest first.
func (s *Server) Messages() (messages []Message) {
	s.Do(func(g *Game) { messages = slices.Clone(g.Messages) })
	return messages
}

func tellraw(c *Call) error {
	players, err := c.Entities()
	if err != nil {
		return err
	}
	var component any
	if c.Game.AtLeast("1.21.5") {
		component, err = parseSNBT(c.Rest())
	} else {
		err = json.Unmarshal([]byte(c.Rest()), &component)
	}
	text, ok := plainText(component)
	if err != nil || !ok {
		return ErrSyntax
	}
	if len(players) == 0 {
		return errNoPlayer
	}
	c.Game.Messages = append(c.Game.Messages, Message{To: namesOf(players), Text: text})
	return nil
}

// plainText returns a text component's words, and reports whether the component is valid.
func plainText(component any) (text string, ok bool) {
	switch component := component.(type) {
	case string:
		return component, true
	case []any:
		var joined strings.Builder
		for _, part := range component {
			if text, ok = plainText(part); !ok {
				return "", false
			}
			joined.WriteString(text)
		}
		return joined.String(), ok
	case map[string]any:
		text, ok = component["text"].(string)
		if extra, has := component["extra"]; ok && has {
			return plainText([]any{text, extra})
		}
	}
	return text, ok
}

func (s *Server) say(c *Call) error {
	s.Log("[Not Secure] [Rcon] " + c.Rest())
	return nil
}
