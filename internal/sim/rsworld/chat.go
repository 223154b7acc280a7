package rsworld

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	maxMessageLength = 400
	windowLines      = 50
)

// These are the types of Message.
const (
	GameMessage     = 0
	PublicChat      = 2
	PrivateReceived = 3
	TradeRequest    = 4
	PrivateSent     = 6
)

// Message is a line in a client's chat window.
type Message struct {
	Type          int    `json:"type"`
	Text          string `json:"text"`
	Sender        string `json:"sender"`
	Tick          int    `json:"tick"`
	ObservationID int    `json:"observationId"`
	FromSelf      bool   `json:"fromSelf"`
}

// packet is chat on its way to the engine. It is public unless it names a receiver.
type packet struct{ to, text string }

type chatData struct {
	Sent      bool   `json:"sent"`
	Truncated bool   `json:"truncated"`
	Filtered  bool   `json:"filtered"`
	FinalText string `json:"finalText"`
}

// show adds a line to the window, to appear in the next state.
func (b *bot) show(m Message) {
	m.Tick, m.ObservationID = b.tick, b.revision+1
	b.window = append(b.window, m)
	b.window = b.window[max(0, len(b.window)-windowLines):]
}

// speak sends a chat line. It reports success and echoes every line, though only the first of each
// tick is delivered.
func (b *bot) speak(to, text string) result {
	if strings.TrimSpace(text) == "" {
		return result{Message: "Failed to send message"}
	}
	data := alter(text)
	if b.character.packet == nil {
		b.character.packet = &packet{to: to, text: data.FinalText}
	}
	echo := Message{Type: PublicChat, Text: data.FinalText, Sender: display(b.name), FromSelf: true}
	if to != "" {
		echo.Type, echo.Sender = PrivateSent, display(to)
	}
	b.show(echo)

	message := "Said: " + data.FinalText
	if data.Truncated {
		message += " (truncated to 400 chars)"
	}
	if data.Filtered {
		message += " (word-filtered)"
	}
	return result{Success: true, Message: message, Data: &data}
}

func (w *World) deliver(from string, p packet) {
	line := Message{Type: PublicChat, Text: pack(p.text), Sender: display(from)}
	if p.to != "" {
		line.Type = PrivateReceived
	}
	w.record.Chat = keep(w.record.Chat, Chat{From: fold(from), To: fold(p.to), Text: line.Text})
	for _, c := range w.characters {
		if c.bot != nil && c.name != fold(from) && (p.to == "" || c.name == fold(p.to)) {
			c.bot.show(line)
		}
	}
}

var domain = regexp.MustCompile(`(?i)[a-z0-9-]+\.(com|net|org)\b`)

// alter changes a line as the speaker's client does: it truncates it, puts it in sentence case, and
// masks domain names.
func alter(text string) chatData {
	letters := []rune(text)
	kept := sentenceCase(string(letters[:min(len(letters), maxMessageLength)]))
	final := domain.ReplaceAllStringFunc(kept, func(s string) string { return strings.Repeat("*", len(s)) })
	return chatData{Sent: true, Truncated: len(letters) > maxMessageLength, Filtered: final != kept, FinalText: final}
}

func sentenceCase(text string) string {
	starting := true
	return strings.Map(func(r rune) rune {
		switch {
		case starting && unicode.IsLetter(r):
			starting = false
			return unicode.ToUpper(r)
		case r == '.' || r == '!':
			starting = true
		}
		return unicode.ToLower(r)
	}, text)
}

// pack changes a line as the game's chat encoding does: a character outside its alphabet becomes a
// space.
func pack(text string) string {
	packed := strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) || strings.ContainsRune(`!?.,:;()-&*\'@#+=£$%"[]`, r) {
			return r
		}
		return ' '
	}, text)
	return strings.Join(strings.Fields(packed), " ")
}
