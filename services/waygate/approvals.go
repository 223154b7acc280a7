package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/wire"
)

func newApprovalsCommand() *cobra.Command {
	var all bool
	cmd := command.Group("approvals", "List, approve and deny the calls that wait for an admin",
		&cobra.Command{Use: "approve ID", Short: "Let a call run, once", Args: command.Arguments(1, 1), RunE: run(decideApproval(true))},
		&cobra.Command{Use: "deny ID", Short: "Refuse a call, or withdraw an approval that is unused", Args: command.Arguments(1, 1), RunE: run(decideApproval(false))},
	)
	cmd.RunE = run(func(ctx context.Context, p *process.Process, _ []string) error { return listApprovals(ctx, p, all) })
	cmd.AddCommand(&cobra.Command{Use: "list", Short: "List the calls that wait, as `waygate approvals` does", Args: command.Arguments(0, 0), RunE: cmd.RunE})
	cmd.PersistentFlags().BoolVar(&all, "all", false, "also list the requests of the last two hours that are decided or expired")
	return cmd
}

func listApprovals(ctx context.Context, p *process.Process, all bool) error {
	list, err := ask(ctx, p, admin.ListApprovals, admin.None{})
	if err != nil {
		return err
	}
	waiting := false
	for _, request := range list.Approvals {
		pending := request.State == wire.ApprovalPending
		if waiting = waiting || pending; pending || all {
			printApproval(request)
			fmt.Println()
		}
	}
	if waiting {
		fmt.Println("Decide with `waygate approvals approve ID` or `waygate approvals deny ID`.")
	} else {
		fmt.Println("No call is waiting for approval.")
	}
	return nil
}

func decideApproval(approve bool) func(context.Context, *process.Process, []string) error {
	return func(ctx context.Context, p *process.Process, args []string) error {
		request, err := ask(ctx, p, admin.DecideApproval, admin.Decision{ID: args[0], Approve: approve})
		if err == nil {
			printApproval(request)
		}
		return err
	}
}

func printApproval(request admin.Approval) {
	state := string(request.State)
	if request.State == wire.ApprovalPending || request.State == wire.ApprovalApproved {
		state += fmt.Sprintf(", expires in %.0f min", time.Until(request.Expires).Minutes())
	}
	fmt.Printf("%s  %s\n  Who:   %s\n  Where: %s/%s, with the %s role\n  Tool:  %s\n",
		request.ID, state, request.Call.Asker(), request.Spoke.Game, request.Spoke.Instance, request.Call.Needed, request.Call.Tool)
	for _, line := range request.Call.ArgumentLines() {
		fmt.Printf("         %s\n", line)
	}
}
