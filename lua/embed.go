// Package lua embeds every Redis script.
package lua

import (
	"embed"
	"regexp"

	"github.com/redis/go-redis/v9"
)

//go:embed *.lua
var files embed.FS

var includeLine = regexp.MustCompile(`(?m)^--include (\S+)$`)

// Script returns the script in name.lua. Redis has no modules for scripts,
// so a line "--include other" stands for the text of other.lua.
func Script(name string) *redis.Script { return redis.NewScript(source(name)) }

func source(name string) string {
	text, err := files.ReadFile(name + ".lua")
	if err != nil {
		panic(err) // scripts are named in package variables, so this shows at start-up
	}
	return includeLine.ReplaceAllStringFunc(string(text), func(line string) string {
		return source(includeLine.FindStringSubmatch(line)[1])
	})
}
