// Package migrations embeds the database migrations.
//
// Files run in order of name. Each statement ends with a semicolon at the end of a line, and is recorded by
// its file and number, so a released file never changes. Every one must also suit a database made by the course.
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

// StepID names a statement by its file and its place there, from 1.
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

// Statements splits a script.
func Statements(script string) (statements []string) {
	for _, statement := range statementEnd.Split(commentLine.ReplaceAllString(script, ""), -1) {
		if statement = strings.TrimSpace(statement); statement != "" {
			statements = append(statements, statement)
		}
	}
	return statements
}
