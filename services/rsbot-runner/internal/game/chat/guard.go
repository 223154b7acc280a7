package chat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const (
	// maxMessage is the most characters that a message may have. It is more than one line, because
	// the gateway's HTTP routes cut a long text into lines.
	maxMessage = 3 * maxLine

	// repeats is how often the same words may go to the same listeners within repeatPeriod.
	repeats      = 2
	repeatPeriod = time.Minute

	// replies is how many messages may answer one avatar within replyPeriod.
	replies     = 10
	replyPeriod = 10 * time.Minute
	// replyWindow is how long after hearing a player a public message counts as an answer.
	replyWindow = 5 * time.Minute

	// historyPeriod is the longest period of any limit.
	historyPeriod = time.Hour
)

var floodLimits = []struct {
	lines  int
	period time.Duration
	name   string
}{
	{300, time.Hour, "an hour"},
	{20, time.Minute, "a minute"},
	{6, 10 * time.Second, "10 seconds"},
}

var errSecret = errors.New("it holds something like a password or key, and other players would see it. Leave that out")

// Guard checks everything that one avatar says, by whatever route. Its methods may be called
// concurrently, and its errors are written for the agent.
type Guard struct {
	// Secrets returns what must never be said.
	Secrets func() []string
	// IsAvatar reports whether an agent plays the account.
	IsAvatar func(account string) bool

	mu   sync.Mutex
	sent []message // These are oldest first, and the hourly limit bounds them.
	// speaker is the player who was last heard, if the avatar has not spoken in public since.
	speaker string
	heardAt time.Time
}

// message is something that the avatar said.
type message struct {
	at    time.Time
	to    string // This is empty for public chat.
	text  string
	lines int
	// answers is the avatar that the message is a reply to, if any.
	answers string
}

// Heard notes that another player spoke.
func (g *Guard) Heard(from string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.speaker, g.heardAt = Account(from), time.Now()
}

// Screen returns an error if text, which is not chat, holds a secret.
func (g *Guard) Screen(text string) error {
	if leaksSecret("", text, g.Secrets()) {
		return errSecret
	}
	return nil
}

// Allow returns why a message must not be sent, or else counts it as sent. It is public if to is empty.
func (g *Guard) Allow(to, text string) error {
	length := utf8.RuneCountInString(text)
	if length > maxMessage {
		return fmt.Errorf("it has %d characters, and the limit is %d. Say less", length, maxMessage)
	}
	m := message{to: Account(to), text: text, lines: max(1, (length+maxLine-1)/maxLine)}
	// The callbacks may be slow, so they run outside the lock.
	secrets := g.Secrets()
	if listener := cmp.Or(m.to, g.lastSpeaker()); listener != "" && g.IsAvatar(listener) {
		m.answers = listener
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	m.at = time.Now()
	g.sent = slices.DeleteFunc(g.sent, func(old message) bool { return m.at.Sub(old.at) >= historyPeriod })
	if err := cmp.Or(g.checkSecrets(m, secrets), g.checkLoop(m), g.checkRepeat(m), g.checkFlood(m)); err != nil {
		return err
	}
	g.sent = append(g.sent, m)
	if m.to == "" {
		g.speaker = ""
	}
	return nil
}

func (g *Guard) lastSpeaker() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.heardAt) > replyWindow {
		return ""
	}
	return g.speaker
}

// checkSecrets refuses a message that gives a secret away. It also joins the message to earlier ones, all of them
// and those to the same listeners, since a secret could be spelt out over several.
func (g *Guard) checkSecrets(m message, secrets []string) error {
	var all, same strings.Builder
	for _, old := range g.sent[max(0, len(g.sent)-4*pieceLength):] {
		all.WriteString(old.text + " ")
		if old.to == m.to {
			same.WriteString(old.text + " ")
		}
	}
	if leaksSecret(all.String(), m.text, secrets) || leaksSecret(same.String(), m.text, secrets) || leaksSecret("", m.to, secrets) {
		return errSecret
	}
	return nil
}

// checkLoop stops two avatars from answering each other for ever.
func (g *Guard) checkLoop(m message) error {
	if m.answers == "" {
		return nil
	}
	wait := g.wait(m, replies, replyPeriod, func(old message) bool { return old.answers == m.answers })
	if wait > 0 {
		return fmt.Errorf("you and %s, another AI avatar, keep answering each other. Get on with the game; you can answer again in %s", m.answers, wait)
	}
	return nil
}

// checkRepeat refuses a message that has been sent to the same listeners too often within
// repeatPeriod.
func (g *Guard) checkRepeat(m message) error {
	words := avatar.Alphanumerics(m.text)
	m.lines = 1
	wait := g.wait(m, repeats, repeatPeriod, func(old message) bool { return old.to == m.to && avatar.Alphanumerics(old.text) == words })
	if wait > 0 {
		return fmt.Errorf("you have just said the same. Say something else, or wait %s", wait)
	}
	return nil
}

func (g *Guard) checkFlood(m message) error {
	for _, limit := range floodLimits {
		if wait := g.wait(m, limit.lines, limit.period, func(message) bool { return true }); wait > 0 {
			return fmt.Errorf("the limit is %d lines in %s. Wait %s", limit.lines, limit.name, wait)
		}
	}
	return nil
}

// wait returns how long m must wait so that at most limit lines are sent in the period. It counts
// m, and each earlier message for which counts returns true.
func (g *Guard) wait(m message, limit int, period time.Duration, counts func(message) bool) time.Duration {
	lines := m.lines
	for _, old := range slices.Backward(g.sent) {
		left := period - m.at.Sub(old.at)
		if left <= 0 {
			break
		}
		if counts(old) {
			lines += old.lines
		}
		if lines > limit {
			return (left + time.Second - 1).Truncate(time.Second)
		}
	}
	return 0
}
