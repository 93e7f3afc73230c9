// Command order-worker stores queued orders in MySQL.
package main

import (
	"context"

	"github.com/rs/zerolog"

	"snapup/internal/app"
	"snapup/internal/config"
)

const description = `Stores queued orders in MySQL. Run as many as you like.`

type program struct {
	config.Common
	app.WorkerSettings
}

func (p *program) Run(ctx context.Context, log zerolog.Logger) error {
	return app.RunWorker(ctx, p.WorkerSettings, log)
}

func main() {
	var p program
	config.Main("order-worker", description, &p, &p.Common)
}
