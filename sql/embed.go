// Package migrations embeds the database migrations.
//
// Files run in order of name, and each statement ends with a semicolon at the end of a line. An applied statement is
// recorded by its file and number, so a released file must never change. Every statement must also work on a database
// that the course created.
package migrations

import (
	"embed"
	"regexp"
	"strings"
)

//go:embed *.sql
var files embed.FS

var (
	commentLine  = regexp.MustCompile(`(?m)^\s*--.*$`)
	statementEnd = regexp.MustCompile(`(?m);\s*$`)
)

// StepID identifies a statement by its file and its position in that file, counted from 1.
type StepID struct {
	File   string
	Number int
}

// Step is one statement of a migration.
type Step struct {
	StepID
	SQL string
}

// Steps lists every statement in order.
func Steps() (steps []Step) {
	entries, _ := files.ReadDir(".") // reading embedded files cannot fail
	for _, entry := range entries {
		script, _ := files.ReadFile(entry.Name())
		for i, statement := range Statements(string(script)) {
			steps = append(steps, Step{StepID{entry.Name(), i + 1}, statement})
		}
	}
	return steps
}

// Statements splits an SQL script into its statements, and leaves out the comment lines.
func Statements(script string) (statements []string) {
	for _, statement := range statementEnd.Split(commentLine.ReplaceAllString(script, ""), -1) {
		statement = strings.TrimSpace(statement)
		if statement != "" {
			statements = append(statements, statement)
		}
	}
	return statements
}
