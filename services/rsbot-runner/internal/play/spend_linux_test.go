package play

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestSpendThatCannotBeRecordedHoldsRequestsUpAndIsNotLost(t *testing.T) {
	cfg, ctx := storetest.Database(t), t.Context()
	s, conn := storetest.Open(t, cfg, storetest.Ring(t)), storetest.Connect(t, cfg)
	p := &Player{Config: Config{Store: s, SpendQueue: new(SpendQueue)}, claim: storetest.Claimed(t, s, "alder"), avatar: avatar.Avatar{Owner: "ann"}}
	_, err := conn.Exec(ctx, `ALTER TABLE spend ADD CONSTRAINT broken CHECK (false)`)
	storetest.OK(t, err)
	for range 2 {
		p.SpendQueue.add(p.claim, avatar.Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4, Cost: 5})
		var cause error
		request := turn{agent: &agent{Player: p}, abort: func(err error) { cause = err }}
		if err := request.admit(ctx); err == nil || cause == nil {
			t.Fatalf("the request got %v, and the turn %v", err, cause)
		}
	}
	_, err = conn.Exec(ctx, `ALTER TABLE spend DROP CONSTRAINT broken`)
	storetest.OK(t, err, p.claim.Release(ctx), p.SpendQueue.Flush(ctx), p.SpendQueue.Flush(ctx))
	spend, err := s.Spending(ctx, store.Everyone, "ann", 2)
	if len(spend) != 1 || spend[0].Usage != (avatar.Usage{Input: 2, Output: 4, CacheRead: 6, CacheWrite: 8, Cost: 10}) {
		t.Errorf("got %+v, %v", spend, err)
	}
}

func TestOneAvatarsFailingChargeHoldsUpNoOthers(t *testing.T) {
	cfg, ctx := storetest.Database(t), t.Context()
	s, queue := storetest.Open(t, cfg, storetest.Ring(t)), new(SpendQueue)
	queue.add(storetest.Claimed(t, s, "alder"), avatar.Usage{Cost: 5})
	queue.add(storetest.Claimed(t, s, "birch"), avatar.Usage{Cost: 7})
	_, err := storetest.Connect(t, cfg).Exec(ctx, `ALTER TABLE spend ADD CONSTRAINT broken CHECK (avatar <> 'alder')`)
	storetest.OK(t, err)
	if err := queue.Flush(ctx); err == nil {
		t.Error("the failure was not reported")
	}
	if spend, err := s.Spending(ctx, store.Everyone, "ann", 2); len(spend) != 1 || spend[0].Cost != 7 {
		t.Errorf("got %+v, %v", spend, err)
	}
}

// deafConn loses the server's confirmation of a commit, once, after lose is set.
type deafConn struct {
	net.Conn
	lose *atomic.Bool
}

func (c deafConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if bytes.Contains(p[:n], []byte("COMMIT")) && c.lose.Swap(false) {
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}

func TestAChargeWhoseConfirmationIsLostCountsOnce(t *testing.T) {
	cfg, ctx := storetest.Database(t), t.Context()
	var lose atomic.Bool
	dial := cfg.ConnConfig.DialFunc
	cfg.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return deafConn{conn, &lose}, err
	}
	s := storetest.Open(t, cfg, storetest.Ring(t))
	claim, ledger := storetest.Claimed(t, s, "alder"), new(SpendQueue)
	wantSpent := func(want avatar.Money) {
		t.Helper()
		spend, err := s.Spending(ctx, store.Everyone, "ann", 2)
		storetest.OK(t, err)
		var got avatar.Money
		for _, day := range spend {
			got += day.Cost
		}
		if got != want {
			t.Errorf("spent %d, want %d", got, want)
		}
	}

	ledger.add(claim, avatar.Usage{Cost: 5})
	lose.Store(true)
	if err := ledger.Flush(ctx); err == nil {
		t.Fatal("the confirmation arrived")
	}
	wantSpent(5)
	ledger.add(claim, avatar.Usage{Cost: 5})
	storetest.OK(t, ledger.Flush(ctx))
	wantSpent(10)
}
