package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/version"
)

const usage = `%[1]s is one of Waygate's services. It takes its settings from the environment
and from .env, and needs the login that "waygate join %[1]s" prints.

  %[1]s join URL  check the login, remember it, and run the service
  %[1]s           run the service, with NATS_URL or the remembered login
  %[1]s doctor    check its settings and connections
  %[1]s version   print its version

If it has joined more than once, add --instance NAME to choose the login.
`

// Main runs a service as a program of its own, and does not return.
func Main(d Definition) {
	process.Main(d.Name, func(ctx context.Context, p *process.Process) error {
		args, instance := process.CutInstance(os.Args[1:])
		command := strings.Join(args, " ")
		if command == "" || process.IsJoin(args) {
			if err := p.ChooseLogin(args, instance); err != nil {
				return err
			}
			return d.RunStandalone(ctx, p)
		}
		switch command {
		case "doctor":
			return d.runDoctor(ctx, p, instance)
		case "join":
			return fmt.Errorf("join needs a login: run `waygate join %s` where the hub is, and paste the line that it prints", d.Name)
		case "version", "--version":
			fmt.Println(d.Name, version.String())
		case "help", "--help", "-h":
			fmt.Printf(usage, d.Name)
		default:
			if strings.Contains(command, "://") {
				command = "…" // A URL may hold a password.
			}
			return fmt.Errorf("unknown command %q; see `%s help`", command, d.Name)
		}
		return nil
	})
}

// RunStandalone runs the service as the only one in this process.
func (d Definition) RunStandalone(ctx context.Context, p *process.Process) error {
	games, err := ParseGames(p.Settings)
	if err != nil {
		return err
	}
	conn, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	env := d.Env(p.Settings, conn, p.Logger, p.Metrics)
	if user := env.Identity.Service; user != "" && user != d.Name {
		return fmt.Errorf("NATS_URL was made for %s; get the right one with `waygate join %s`", user, d.Name)
	}
	if !games.Includes(d.Game) {
		// The program stays up and does nothing, because Docker and systemd would keep restarting it if it exited.
		env.Logger.Warn("this service is off, because WAYGATE_GAMES does not name its game", "game", d.Game)
		<-ctx.Done()
		return nil
	}
	env.Logger.Info("starting", "version", version.String())
	return d.Serve(ctx, env)
}

// Serve calls Run, and treats being stopped during start-up as a normal end.
// The error wraps bus.ErrClosed if the service has lost the hub for good.
func (d Definition) Serve(ctx context.Context, env Env) error {
	err := bus.WhileOpen(ctx, env.Conn, func(ctx context.Context) error { return d.Run(ctx, env) })
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (d Definition) runDoctor(ctx context.Context, p *process.Process, instance string) error {
	findings := append(CheckNames(p.Settings), checkHub(p, instance))
	switch games, err := ParseGames(p.Settings); {
	case err != nil:
		return err
	case !games.Includes(d.Game):
		findings = append(findings, Finding{Check: "game", Level: Note, Detail: "off, because WAYGATE_GAMES does not name " + d.Game})
	case d.Doctor != nil:
		findings = append(findings, d.Doctor(ctx, d.Env(p.Settings, nil, p.Logger, p.Metrics))...)
	}
	if Report(os.Stdout, d.Name, findings) {
		return ErrProblems
	}
	return nil
}

func checkHub(p *process.Process, instance string) Finding {
	if err := p.Recall(instance); err != nil {
		return Outcome("hub", "", err)
	}
	conn, err := bus.Dial(p.Settings["NATS_URL"], p.Logger)
	if err != nil {
		fix := fmt.Sprintf("check that the hub is running; `waygate join %s` there makes a new login", p.Name)
		return Finding{Check: "hub", Level: Problem, Detail: err.Error(), Fix: fix}
	}
	defer conn.Close()
	return Finding{Check: "hub", Detail: "connected to " + conn.ConnectedUrlRedacted()}
}
