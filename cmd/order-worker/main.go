// Command order-worker stores queued orders in MySQL.
package main

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"snapup/internal/app/workerapp"
	"snapup/internal/platform/config"
)

const description = `Stores queued orders in MySQL, expires unpaid ones and fills feeds. Run as many as you like.

Examples:

  order-worker --redis-url redis://127.0.0.1:6379 --mysql-dsn 'snapup:secret@tcp(127.0.0.1:3306)/snapup'
  order-worker --replay-pending
  order-worker --replay-dead --dry-run`

type program struct {
	config.Common
	workerapp.Settings
	ReplayPending bool `help:"Claim and store every pending entry now, then exit; non-zero if some remain."`
	ReplayDead    bool `help:"Store the dead letters that can be stored by now, then exit; non-zero if some remain."`
	DryRun        bool `help:"With a replay flag: report what would happen, and change nothing."`
}

func (p *program) Run(ctx context.Context, log zerolog.Logger) error {
	switch {
	case p.ReplayPending || p.ReplayDead:
		return p.replay(ctx, log)
	case p.DryRun:
		return errors.New("--dry-run needs --replay-pending or --replay-dead")
	}
	return workerapp.Run(ctx, p.Settings, log)
}

func main() {
	var p program
	config.Main("order-worker", description, &p, &p.Common)
}
