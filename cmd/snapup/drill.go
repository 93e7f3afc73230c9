package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"snapup/internal/drill"
)

type drillCommand struct {
	drill.Options
	List bool `help:"Name the kinds of fault, and exit."`
	JSON bool `name:"json" help:"Print JSON."`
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
	if c.JSON {
		err = json.NewEncoder(os.Stdout).Encode(report)
	} else {
		err = report.Print(os.Stdout)
	}
	if err == nil && !report.OK {
		return errors.New("the drill did not pass")
	}
	return err
}
