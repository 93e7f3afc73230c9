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
	console := zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly}
	return dev.Run(ctx, c.Settings, log.Output(console), os.Stdout)
}
