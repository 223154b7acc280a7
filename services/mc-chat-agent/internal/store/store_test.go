package store

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/llm"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/player"
)

var (
	noon      = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	sam       = player.New("Sam", true)
	samInChat = sam.Caller(proto.Read)
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a store on a connection of its own, as another process would have.
func open(t *testing.T, hub *hubtest.Hub) *Store {
	t.Helper()
	env := service.Env{Name: "mc-chat-agent", Conn: hub.Connect(bus.Identity{Service: "mc-chat-agent"}), Logger: hub.Logger}
	s, err := Open(t.Context(), env, "default")
	must(t, err)
	return s
}

func TestOnlyOneOfSeveralAgentsTakesAndWinsAQuestion(t *testing.T) {
	hub := hubtest.Start(t)
	const questions = 10
	var taken, won atomic.Int32
	var agents sync.WaitGroup
	for name := range 3 {
		s := open(t, hub)
		agents.Go(func() {
			for i := range uint64(questions) {
				q := Question{Sequence: i + 1, StoredAt: noon}
				isNew, takeErr := s.Take(t.Context(), q)
				claim, claimErr := s.Claim(t.Context(), q, fmt.Sprint(name))
				if err := errors.Join(takeErr, claimErr); err != nil {
					t.Error(err)
				}
				if isNew {
					taken.Add(1)
				}
				if claim == Won {
					won.Add(1)
				}
			}
		})
	}
	agents.Wait()
	if taken.Load() != questions || won.Load() != questions {
		t.Errorf("%d were taken and %d won, want %d", taken.Load(), won.Load(), questions)
	}
}

func TestQuestionsAreStillNewAfterAResetOfTheStreamOrTheClock(t *testing.T) {
	s := open(t, hubtest.Start(t))
	for i, q := range []Question{{Sequence: 50, StoredAt: noon}, {Sequence: 1, StoredAt: noon.Add(time.Hour)}, {Sequence: 2, StoredAt: noon}} {
		if isNew, err := s.Take(t.Context(), q); !isNew || err != nil {
			t.Errorf("question %d: new is %v, error %v", i, isNew, err)
		}
	}
}

func TestTheBudgetStartsAgainEachDay(t *testing.T) {
	s := open(t, hubtest.Start(t))
	budget := Budget{Tokens: 100, SharePercent: 100}
	today, tomorrow := Reservation{At: noon, Tokens: 60}, Reservation{At: noon.Add(12 * time.Hour), Tokens: 70}
	must(t, s.Reserve(t.Context(), today, budget))
	if err := s.Reserve(t.Context(), today, budget); !errors.Is(err, ErrOverBudget) {
		t.Errorf("a second reservation gave %v", err)
	}
	must(t, s.Reserve(t.Context(), tomorrow, budget))
	if total, err := s.Settle(t.Context(), today, 10); total != 70 || err != nil {
		t.Errorf("yesterday's refund left %d, error %v; want 70", total, err)
	}
}

func TestADayStoredWithoutSharesKeepsItsTotal(t *testing.T) {
	s, budget := open(t, hubtest.Start(t)), Budget{Tokens: 100, SharePercent: 10}
	_, err := s.bucket.PutString(t.Context(), usageKey, `{"v":1,"data":{"day":"2030-01-01","questions":3,"tokens":70}}`)
	must(t, err)
	question := Reservation{At: noon, Player: sam, Tokens: 20, NewQuestion: true}
	must(t, s.Reserve(t.Context(), question, budget))
	if total, err := s.Settle(t.Context(), question, 10); total != 80 || err != nil {
		t.Errorf("the total is %d, error %v; want 80", total, err)
	}
	if err := s.Reserve(t.Context(), question, budget); !errors.Is(err, ErrOverShare) {
		t.Errorf("a question past the share gave %v", err)
	}
	question.At = noon.Add(12 * time.Hour)
	must(t, s.Reserve(t.Context(), question, budget))
}

func TestTheListOfSpendersIsCapped(t *testing.T) {
	var today spending
	today.add(sam, 1)
	for i := range 2 * maxSpenders {
		today.add(player.New(fmt.Sprint(i), true), 1)
	}
	budget := Budget{Tokens: 10_000, SharePercent: 1}
	early, late := Reservation{Player: sam, NewQuestion: true}, Reservation{Player: player.New("Kim", true), NewQuestion: true}
	if len(today.Players) != maxSpenders+1 || today.check(early, budget) != nil || !errors.Is(today.check(late, budget), ErrOverShare) {
		t.Errorf("%d spenders; an early one gets %v, and a late one %v", len(today.Players), today.check(early, budget), today.check(late, budget))
	}
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	s, ctx := open(t, hubtest.Start(t)), t.Context()
	const newer = `{"v":2,"data":[]}`
	for key, write := range map[string]func() error{
		historyKey(samInChat): func() error {
			return s.SaveHistory(ctx, samInChat, History{Exchanges: []Exchange{{llm.FromPlayer("hello")}}}, 10)
		},
		usageKey: func() error { return s.Reserve(ctx, Reservation{At: noon, Tokens: 1}, Budget{}) },
		questionsKey: func() error {
			_, err := s.Take(ctx, Question{Sequence: 1, StoredAt: noon})
			return err
		},
	} {
		_, err := s.bucket.PutString(ctx, key, newer)
		must(t, err)
		if err := write(); err == nil || !strings.Contains(err.Error(), "upgrade Waygate") {
			t.Errorf("writing %s gave %v", key, err)
		}
		must(t, s.Prune(ctx, time.Now().Add(2*historyLife)))
		if entry, err := s.bucket.Get(ctx, key); err != nil || string(entry.Value()) != newer {
			t.Errorf("%s was replaced or removed: %v", key, err)
		}
	}
}

func TestHistoriesAreCappedInSizeNumberAndAge(t *testing.T) {
	s := open(t, hubtest.Start(t))
	var exchanges []Exchange
	for i := range 10 {
		exchanges = append(exchanges, NewExchange(llm.FromPlayer(fmt.Sprint(i)), nil, strings.Repeat("long ", 2000)))
	}
	must(t, s.SaveHistory(t.Context(), samInChat, History{Exchanges: exchanges}, 10))
	kept, err := s.History(t.Context(), samInChat, 10)
	must(t, err)
	if len(kept.Exchanges) != 5 || kept.Exchanges[4][0].Text() != "9" {
		t.Fatalf("%d exchanges were kept, want the last 5", len(kept.Exchanges))
	}

	const small = `{"v":1,"data":{"role":"read","exchanges":[[]]}}`
	for i := range maxHistories - 1 {
		_, err := s.bucket.PutString(t.Context(), historyKey(player.New(fmt.Sprint(i), false).Caller(proto.Read)), small)
		must(t, err)
	}
	must(t, s.SaveHistory(t.Context(), player.New("Kim", true).Caller(proto.Read), History{Exchanges: exchanges}, 10))
	kept, _ = s.History(t.Context(), samInChat, 10)
	if players, _, err := s.HistorySize(t.Context()); players != maxHistories || len(kept.Exchanges) > 0 || err != nil {
		t.Errorf("%d players are left, the oldest with %d exchanges; error %v", players, len(kept.Exchanges), err)
	}

	must(t, s.Prune(t.Context(), time.Now().Add(historyLife+time.Hour)))
	if stream, err := s.stream(t.Context()); err != nil || stream.CachedInfo().State.Msgs != 0 {
		t.Errorf("old histories left something behind; error %v", err)
	}
}

func TestQuestionsThatWereTakenAreKnownWithoutTheHub(t *testing.T) {
	hub := hubtest.Start(t)
	s, taken := open(t, hub), Question{Sequence: 50, StoredAt: noon}
	_, err := s.Take(t.Context(), taken)
	must(t, err)
	ledger, err := s.Ledger(t.Context())
	must(t, err)
	hub.Stop()
	if !ledger.HasSeen(taken) || !ledger.HasSeen(Question{Sequence: 49, StoredAt: noon.Add(-time.Second)}) {
		t.Error("an old question counts as new")
	}
	if ledger.HasSeen(Question{Sequence: 51, StoredAt: noon}) || ledger.HasSeen(Question{Sequence: 1, StoredAt: noon.Add(time.Hour)}) {
		t.Error("a new question counts as seen")
	}
}
