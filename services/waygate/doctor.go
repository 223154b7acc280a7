package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/version"
	"github.com/waygate/waygate/internal/wire"
	mcpfront "github.com/waygate/waygate/services/mcp-front"
	"github.com/waygate/waygate/services/waygate/internal/local"
)

const checkTimeout = 10 * time.Second

func newDoctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check every connection and setting, and name each fix",
		Args:  command.Arguments(0, 0),
		RunE:  run(doctor),
	}
}

func doctor(ctx context.Context, p *process.Process, _ []string) error {
	var problems bool
	report := func(heading string, findings []service.Finding) {
		problems = service.Report(os.Stdout, heading, findings) || problems
	}
	heading := "waygate " + version.String()
	names := service.CheckNames(p.Settings)
	games, err := service.ParseGames(p.Settings)
	if err != nil {
		names = append(names, service.Outcome("games", "", err))
	}
	switch {
	case p.Settings["WAYGATE_URL"] != "":
		report(heading, append(names, checkFront(ctx, p)...))
	case inCompose(p):
		// This container has none of the services' settings, so their doctors would mislead.
		report(heading, checkHere(ctx, p))
		fmt.Println("Each service checks its own settings, as in `docker compose run --rm --no-deps mc-rcon doctor`.")
	default:
		report(heading, append(names, checkHere(ctx, p)...))
		for _, m := range members {
			if m.Doctor != nil && games.Includes(m.Game) {
				report(m.Name+", with this shell's settings", m.Doctor(ctx, m.Env(p.Settings, nil, p.Logger, p.Metrics)))
			}
		}
	}
	if problems {
		return service.ErrProblems
	}
	return nil
}

// checkHere checks this machine's data folder, and the Waygate that runs from it.
func checkHere(ctx context.Context, p *process.Process) []service.Finding {
	stored := checkDamage(ctx, p) // It reads all stored data, so it has no time limit.
	return withoutRepeats(slices.Concat([]service.Finding{checkDataDir(p.Settings.DataDir())}, stored, checkRunning(ctx, p)))
}

// checkRunning checks the hub and then the front, and stops at the first that does not answer.
func checkRunning(ctx context.Context, p *process.Process) []service.Finding {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	here := local.New(p)
	here.NoStart = true
	var findings []service.Finding
	if p.Settings["NATS_URL"] == "" {
		usage, err := local.Ask(ctx, here, admin.Usage, admin.None{})
		if errors.Is(err, local.ErrNotRunning) {
			return append(findings,
				service.Finding{Check: "hub", Level: service.Note, Detail: err.Error(), Fix: "start it with `waygate up`"},
				service.Outcome("hub settings", "valid, and its address is free", hub.Check(p.Settings)),
				service.Outcome("front settings", "valid, and its address is free", mcpfront.Check(p.Settings)))
		}
		if findings = append(findings, service.Outcome("hub", "running", err)); err != nil {
			return findings
		}
		findings = append(findings, checkStorage(usage))
		if status, err := local.Ask(ctx, here, admin.StorageStatus, admin.None{}); err == nil { // The front reports these too, but may be down.
			findings = append(findings, storageFindings(status.Problems)...)
		}
	} else if here.External() {
		err := checkExternal(ctx, p, here)
		if findings = append(findings, service.Outcome("NATS server", "connected, and it has JetStream", err)); err != nil {
			return findings
		}
	}
	front, err := local.Ask(ctx, here, admin.Locate, admin.None{})
	access := "need a token"
	if front.Open {
		access = "need no token"
	}
	if findings = append(findings, service.Outcome("front", fmt.Sprintf("listening on %s; HTTP clients %s", front.Addr, access), err)); err != nil {
		return findings
	}
	findings = append(findings, comparePublicURL(p.Settings, front.PublicURL)...)
	if front.PublicURL != "" {
		findings = append(findings, checkPublicURL(ctx, front.PublicURL)...)
	}
	if kinds, err := local.Ask(ctx, here, admin.NotificationKinds, admin.None{}); err == nil { // The next check reports a front that does not answer.
		findings = append(findings, notificationFindings(kinds)...)
	}
	return append(findings, checkFront(ctx, p)...)
}

func checkExternal(ctx context.Context, p *process.Process, here local.Waygate) error {
	conn, err := here.Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = hub.ExternalStorage(ctx, conn, p.Settings)
	return errors.Join(err, bus.CheckPayload(conn, p.Logger))
}

func checkDataDir(dir string) service.Finding {
	probe, err := os.CreateTemp(dir, ".doctor-*")
	if errors.Is(err, os.ErrNotExist) {
		return service.Finding{Check: "data folder", Level: service.Note, Detail: dir + " will be made at the first start"}
	}
	if err == nil {
		err = errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		err = hub.ExplainFullDisk(dir, fmt.Errorf("%w; set WAYGATE_DATA to a folder that you can write", err))
	}
	return service.Outcome("data folder", dir, err)
}

func checkStorage(usage admin.Stores) service.Finding {
	var used int64
	for _, store := range usage.Stores {
		if !store.Rolls && store.Bytes > store.MaxBytes/10*9 {
			return service.Finding{
				Check: "storage", Level: service.Problem, Fix: "remove what you do not need, or raise WAYGATE_STORAGE_GB and restart; it cannot be lowered again",
				Detail: fmt.Sprintf("%s has used %d of its %d MB", store.Name, store.Bytes>>20, store.MaxBytes>>20),
			}
		}
		used += store.Bytes
	}
	return service.Finding{Check: "storage", Detail: fmt.Sprintf("%.1f MB in use", float64(used)/(1<<20))}
}

// checkFront makes a real MCP call, and reports what it says of each spoke.
func checkFront(ctx context.Context, p *process.Process) []service.Finding {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	front, err := frontClient(p, "")
	if err != nil {
		return []service.Finding{service.Outcome("MCP", "", err)}
	}
	tools, _, err := front.Tools(ctx)
	findings := []service.Finding{service.Outcome("MCP", fmt.Sprintf("%d tools are listed", len(tools)), err)}
	const statusTool = wire.HubGame + "_status"
	if _, allowed := findTool(tools, statusTool); !allowed {
		return findings
	}
	var status admin.Status
	reply, err := front.Call(ctx, statusTool, nil, nil)
	if err == nil {
		err = json.Unmarshal(reply.Result, &status)
	}
	if err != nil {
		return append(findings, service.Outcome(statusTool, "", err))
	}
	findings = append(findings, storageFindings(status.Storage)...)
	for _, spoke := range status.Spokes {
		if spoke.Game != wire.HubGame {
			findings = append(findings, spokeFinding(spoke))
		}
	}
	return findings
}

func spokeFinding(spoke admin.SpokeStatus) service.Finding {
	finding := service.Finding{Check: spoke.Address.String(), Level: service.Problem, Detail: cmp.Or(spoke.Detail, string(spoke.State))}
	switch spoke.State {
	case wire.Ready, wire.Paused:
		finding.Level = service.OK
	case wire.NeedsSetup:
		finding.Level = service.Note
	case wire.Offline:
		finding.Fix = fmt.Sprintf("start it, or if it is retired run `waygate forget %s %s`", spoke.Game, spoke.Instance)
	}
	return finding
}
