package spoke

import (
	"cmp"
	"context"
	"os"

	"github.com/waygate/waygate/internal/process"
)

// Main runs the spoke as a program, and does not return. It reads settings from
// the environment and .env, connects to NATS_URL, and stops on SIGINT or SIGTERM.
// With the arguments "join URL" it remembers that login, and later needs no NATS_URL;
// "--instance NAME" chooses among several.
func (s *Spoke) Main() {
	process.Main(s.addr.Service, func(ctx context.Context, p *process.Process) error {
		cfg := s.cfg
		cfg.Logger = cmp.Or(cfg.Logger, p.Logger)
		if cfg.Metrics == nil {
			cfg.Metrics = p.Metrics
		}
		if cfg.Conn == nil {
			if err := p.ChooseLogin(process.CutInstance(os.Args[1:])); err != nil {
				return err
			}
			conn, err := p.Connect(ctx)
			if err != nil {
				return err
			}
			defer conn.Close()
			cfg.Conn = conn
		}
		s.configure(cfg)
		return s.Run(ctx)
	})
}
