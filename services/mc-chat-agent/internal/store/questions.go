package store

import (
	"context"
	"slices"
	"time"

	"github.com/waygate/waygate/services/mc-chat-agent/internal/player"
)

const questionsKey = "questions"

// Question is a chat line that is meant for the agent.
type Question struct {
	// Sequence and StoredAt are the stream sequence and time of the chat event on the hub.
	Sequence uint64    `json:"sequence"`
	StoredAt time.Time `json:"stored_at"`
	// AskedAt is on the hub's clock too. It is earlier if the line was published late.
	AskedAt  time.Time     `json:"asked_at"`
	Player   player.Player `json:"player"`
	Operator bool          `json:"operator"`
	Text     string        `json:"text"`
}

// A Ledger holds the open questions, oldest first, and the position of the last one taken. It is one
// stored value, so that taking a question and moving past it are one write.
type Ledger struct {
	LastSequence uint64    `json:"last_sequence"`
	LastStoredAt time.Time `json:"last_stored_at"`
	Open         []entry   `json:"open"`
}

type entry struct {
	Question
	// Attempt is the id of the attempt that claimed the question. It is stored before any work on
	// the question starts.
	Attempt string `json:"attempt,omitempty"`
}

func (l *Ledger) find(q Question) int {
	return slices.IndexFunc(l.Open, func(e entry) bool { return e.Sequence == q.Sequence && e.StoredAt.Equal(q.StoredAt) })
}

// HasSeen reports whether a question has been taken.
func (l *Ledger) HasSeen(q Question) bool {
	// Both are compared, because either can go back alone: the sequence when the stream is
	// recreated, and the time when the clock is set back.
	return q.Sequence <= l.LastSequence && !q.StoredAt.After(l.LastStoredAt)
}

// Ledger returns the ledger as it is now.
func (s *Store) Ledger(ctx context.Context) (Ledger, error) {
	return load[Ledger](ctx, s, questionsKey)
}

// Take records a question as open. It reports false if it has been seen before.
func (s *Store) Take(ctx context.Context, q Question) (isNew bool, err error) {
	err = update(ctx, s, questionsKey, func(l *Ledger) bool {
		isNew = !l.HasSeen(q)
		l.LastSequence, l.LastStoredAt, l.Open = q.Sequence, q.StoredAt, append(l.Open, entry{Question: q})
		return isNew
	})
	return isNew, err
}

// Claim is the result of trying to start on a question.
type Claim int

// The claims.
const (
	// Finished means that the question has been dealt with.
	Finished Claim = iota
	// Won means that this attempt, and no other, may act on it.
	Won
	// Interrupted means that another attempt started, and may have acted.
	Interrupted
)

// Claim gives an open question to an attempt. After an error it can be repeated
// with the same attempt.
func (s *Store) Claim(ctx context.Context, q Question, attempt string) (claim Claim, err error) {
	err = update(ctx, s, questionsKey, func(l *Ledger) bool {
		switch i := l.find(q); {
		case i < 0:
			claim = Finished
		case l.Open[i].Attempt == "" || l.Open[i].Attempt == attempt:
			claim, l.Open[i].Attempt = Won, attempt
		default:
			claim = Interrupted
		}
		return claim == Won
	})
	return claim, err
}

// Finish closes a question.
func (s *Store) Finish(ctx context.Context, q Question) error {
	return update(ctx, s, questionsKey, func(l *Ledger) bool {
		i := l.find(q)
		if i >= 0 {
			l.Open = slices.Delete(l.Open, i, i+1)
		}
		return i >= 0
	})
}
