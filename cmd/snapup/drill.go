package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"snapup/internal/ops/drill"
)

type drillCommand struct {
	drill.Options
	List bool `help:"Name the kinds of fault, and exit."`
	output
}

func (c *drillCommand) Run(ctx context.Context) error {
	if c.List {
		_, err := fmt.Println(strings.Join(drill.KindNames(), "\n"))
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	report, err := drill.Run(ctx, c.Options, filepath.Dir(self), os.Stderr)
	if err != nil {
		return err
	}
	err = c.show(report)
	if err == nil && !report.OK {
		return errors.New("the drill did not pass")
	}
	return err
}
