// Package osrsstate remembers Old School RuneScape accounts, and answers about
// them with the game closed. Its link reads them from RuneLite. Neither has a way
// to send input to the game.
package osrsstate

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/link"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
	"github.com/waygate/waygate/services/osrs-state/internal/source"
	"github.com/waygate/waygate/services/osrs-state/internal/source/doctor"
	"github.com/waygate/waygate/services/osrs-state/internal/tools"
	"github.com/waygate/waygate/services/osrs-state/internal/tools/companion"
	"github.com/waygate/waygate/services/osrs-state/internal/tools/money"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker/store"
)

const (
	// reportQueue is how many reports may wait. It is small, because a link gives up on one after ten seconds.
	reportQueue  = 64
	flushTimeout = 3 * time.Second
	// lookupInterval is how often price alerts and missing levels are checked. Few of those checks
	// make a request.
	lookupInterval = time.Second
	// damageNotice is how long a loss shows in the status. The accounts' notes last longer.
	damageNotice = 24 * time.Hour
)

// Run runs osrs-state until ctx ends.
func Run(ctx context.Context, env service.Env) error {
	sources, err := source.Open(env.Settings, env.Logger, nil)
	if err != nil {
		return err
	}
	bucket, err := env.Bucket(ctx, wire.DefaultInstance)
	if err != nil {
		return err
	}
	js, err := jetstream.New(env.Conn)
	if err != nil {
		return err
	}
	s := env.Spoke("osrs", wire.DefaultInstance)
	cfg := tracker.Config{
		Store:     store.New(js, bucket),
		Notifier:  tools.Notifier{Spoke: s, Prices: sources.Prices, Logger: env.Logger},
		BankValue: tools.BankValuer(sources.Prices),
		Logger:    env.Logger,
	}
	accounts, err := bus.RetryUntilAnswered(ctx, env.Conn, func() (*tracker.Tracker, error) { return tracker.Open(ctx, cfg) })
	if err != nil {
		return err
	}
	tools.Register(s, accounts, sources)
	finder := tools.Finder{Accounts: accounts, Prices: sources.Prices}
	companion.Register(s, sources, finder)
	money.Register(s, accounts, sources.Prices)
	s.SetStatus(status(accounts))
	if err := env.Metrics.Register(accounts); err != nil {
		return err
	}
	defer env.Metrics.Unregister(accounts)

	s.Background(func(ctx context.Context) error { return follow(ctx, env, s, accounts) })
	levels := tracker.NewLevelFiller(accounts, sources.Hiscores)
	s.Background(func(ctx context.Context) error {
		for pause.For(ctx, lookupInterval) == nil {
			money.CheckAlerts(ctx, accounts, sources.Prices)
			levels.Fill(ctx)
		}
		return nil
	})
	return s.Run(ctx)
}

// follow loads the histories, and then passes the links' reports and a tick each second to the tracker until ctx
// ends.
func follow(ctx context.Context, env service.Env, s *spoke.Spoke, accounts *tracker.Tracker) error {
	if _, err := bus.RetryUntilAnswered(ctx, env.Conn, func() (struct{}, error) { return struct{}{}, accounts.LoadHistory(ctx) }); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	s.SetStatus(status(accounts))

	reports := make(chan *nats.Msg, reportQueue)
	subscription, err := env.Conn.ChanSubscribe(report.Subject("*"), reports)
	if err != nil {
		return fmt.Errorf("listen for links: %w", err)
	}
	defer subscription.Unsubscribe() //nolint:errcheck // a closed connection has no subscriptions

	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			flush(ctx, env, accounts)
			return nil
		case <-ticker.C:
			accounts.Tick(ctx)
			s.SetStatus(status(accounts))
		case msg := <-reports:
			receive(ctx, accounts, msg)
		}
	}
}

// flush saves the history that is still in memory, when the service stops.
func flush(ctx context.Context, env service.Env, accounts *tracker.Tracker) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
	defer cancel()
	if err := accounts.Flush(ctx); err != nil {
		env.Logger.Warn("the last minute of history was not saved; the next start rebuilds it", "error", err)
	}
}

// receive applies one report from a link, and answers it.
func receive(ctx context.Context, accounts *tracker.Tracker, msg *nats.Msg) {
	if !wire.IsInbox(msg.Reply) {
		return
	}
	if ack, err := json.Marshal(accounts.Receive(ctx, report.Owner(msg.Subject), msg.Data)); err == nil {
		_ = msg.Respond(ack) // Without an answer, the link sends the report again
	}
}

// status returns the service's health and a sentence about it. It names no account, because every owner can read
// it.
func status(accounts *tracker.Tracker) (spoke.Health, string) {
	if damage := accounts.Damage(); damage.Accounts > 0 && accounts.Now().Sub(damage.At) < damageNotice {
		return spoke.Degraded, fmt.Sprintf("Damage to the hub's storage has lost some data (accounts affected: %d; parts such as a bank: %d; days of history: %d). "+
			"The rest is served, and the log names each loss. Parts are read again at the next login; only `waygate restore` of a backup brings history back.",
			damage.Accounts, damage.Parts, damage.Days)
	}
	if len(accounts.List("")) == 0 {
		return spoke.NeedsSetup, "No account has been seen yet. One that has been played in RuneLite on this PC shows within seconds; " +
			"for levels and the bank, add its Account Data Exporter plugin (docs/guides/osrs.md). Prices, quests and hiscores need no account."
	}
	if client := accounts.Client(account.Key{}); len(client.Problems) > 0 {
		return spoke.Degraded, "Part of the game cannot be read. client_status says which."
	}
	return spoke.Ready, ""
}

// Doctor checks the settings of osrs-state. Of the outside services, it calls
// only those whose address was changed.
func Doctor(ctx context.Context, env service.Env) []service.Finding {
	return doctor.Run(ctx, env.Settings)
}

// RunLink runs osrs-link until ctx ends.
func RunLink(ctx context.Context, env service.Env) error { return link.Run(ctx, env) }

// DoctorLink checks RuneLite's folder, and the MCP Server plugin's live answers.
func DoctorLink(ctx context.Context, env service.Env) []service.Finding { return link.Doctor(ctx, env) }
