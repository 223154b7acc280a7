package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/services/waygate/internal/backup"
	"github.com/waygate/waygate/services/waygate/internal/local"
)

func newAcceptLossCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "accept-loss",
		Short: "Go on without what storage has lost, and end the report of it",
		Long: "Go on without what storage has lost, and end the report of it, so that backups work again.\n" +
			"A damaged file is renamed to NAME.damaged. To get the data back, use `waygate restore` instead.",
		Args: command.Arguments(0, 0),
		RunE: run(func(ctx context.Context, p *process.Process, _ []string) error {
			accepted, err := acceptLoss(ctx, p)
			if err != nil {
				return hub.ExplainFullDisk(p.Settings.DataDir(), err)
			}
			if len(accepted) == 0 {
				fmt.Println("No loss has been reported, so there is nothing to accept.")
			}
			for _, problem := range accepted {
				fmt.Println("Accepted:", problem.Detail)
			}
			return nil
		}),
	}
}

func acceptLoss(ctx context.Context, p *process.Process) ([]admin.StorageProblem, error) {
	dataDir := p.Settings.DataDir()
	unlock, err := lockFolder(ctx, p)
	if errors.Is(err, datadir.ErrLocked) {
		return acceptWhileRunning(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	defer unlock() //nolint:errcheck // the lock ends with the process in any case
	defer backup.ReturnHubFiles(dataDir)
	files, err := hub.SetAsideDamagedFiles(dataDir)
	if err != nil {
		return nil, err
	}
	reported, err := hub.AcceptLoss(dataDir, p.Logger)
	return admin.MergeProblems(reported, files), err
}

func acceptWhileRunning(ctx context.Context, p *process.Process) ([]admin.StorageProblem, error) {
	here := local.New(p)
	here.NoStart = true
	if err := repairWhileRunning(ctx, here, p.Settings.DataDir()); err != nil {
		return nil, err
	}
	files, err := hub.SetAsideDamagedFiles(p.Settings.DataDir())
	if err != nil {
		return nil, err
	}
	reported, err := local.Ask(ctx, here, admin.AcceptLoss, admin.None{})
	return admin.MergeProblems(reported.Problems, files), err
}

// repairWhileRunning asks the hub to repair any damage that an inspection finds, and waits until it has.
func repairWhileRunning(ctx context.Context, here local.Waygate, dataDir string) error {
	const maxLooks = 10 // An inspection that finds damage takes some seconds, so the loop needs no pause.
	for look := range maxLooks {
		found, err := hub.Inspect(ctx, dataDir, true)
		switch {
		case err != nil:
			return err
		case len(found.Streams) == 0 && look == 0:
			return nil
		case len(found.Streams) == 0:
			_, err = local.Ask(ctx, here, admin.Checkpoint, admin.None{}) // It answers once the store is open again.
			return err
		case look == 0:
			if _, err := local.Ask(ctx, here, admin.Repair, admin.None{}); err != nil {
				return err
			}
		}
	}
	return errors.New("the hub has not repaired its store, and its log says why: stop Waygate, and run this again")
}

// checkDamage verifies all that is stored in this machine's data folder, and returns what it finds.
func checkDamage(ctx context.Context, p *process.Process) []service.Finding {
	dataDir := p.Settings.DataDir()
	found, err := hub.Inspect(ctx, dataDir, datadir.InUse(dataDir))
	switch problems := found.All(); {
	case err != nil:
		return []service.Finding{service.Outcome("storage", "", err)}
	case len(problems) == 0 && hub.HasStore(dataDir):
		return []service.Finding{{Check: "stored data", Detail: "every record matches its checksum, and no loss has been found"}}
	default:
		return storageFindings(problems)
	}
}

func storageFindings(problems []admin.StorageProblem) (findings []service.Finding) {
	for _, problem := range problems {
		finding := service.Finding{Check: "storage", Level: service.Problem, Detail: problem.Detail, Fix: problem.Fix}
		if problem.Kind == admin.Repaired {
			finding.Level = service.Note
		}
		findings = append(findings, finding)
	}
	return findings
}

// withoutRepeats removes duplicate findings. The data folder, the hub and the front can each report the same problem.
func withoutRepeats(findings []service.Finding) (distinct []service.Finding) {
	for _, finding := range findings {
		distinct = lists.AppendOnce(distinct, finding)
	}
	return distinct
}

// explainForCompose adds the Compose commands for recovery to an error about damaged storage.
// The usual commands do not work there while the hub cannot start.
func explainForCompose(p *process.Process, err error) error {
	if !errors.Is(err, hub.ErrDamaged) || !inCompose(p) {
		return err
	}
	return fmt.Errorf("%w\nUnder Compose, run `docker compose down`, then `docker compose run --rm -T restore - < FILE` "+
		"or `docker compose run --rm --entrypoint waygate restore accept-loss`, and then `docker compose up -d`", err)
}
