package main

import (
	"context"
	"os"
	"time"

	"github.com/rs/zerolog"

	"snapup/internal/dev"
)

type devCommand struct {
	dev.Settings
}

func (c *devCommand) Run(ctx context.Context, log zerolog.Logger) error {
	return dev.Run(ctx, c.Settings, log.Output(zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly}), os.Stdout)
}
