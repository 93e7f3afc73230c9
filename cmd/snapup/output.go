package main

import (
	"encoding/json"
	"io"
	"os"
)

// output is embedded in the commands whose report a script may read.
type output struct {
	JSON bool `name:"json" help:"Print JSON."`
}

func (o output) show(report interface{ Print(io.Writer) error }) error {
	if o.JSON {
		return json.NewEncoder(os.Stdout).Encode(report)
	}
	return report.Print(os.Stdout)
}
