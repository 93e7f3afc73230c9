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

// Script returns the script in name.lua, and panics if there is none. Redis scripts cannot import one another, so each
// line "--include other" is replaced with the text of other.lua.
func Script(name string) *redis.Script { return redis.NewScript(source(name)) }

func source(name string) string {
	text, err := files.ReadFile(name + ".lua")
	if err != nil {
		// Scripts are loaded into package variables, so a wrong name shows when the program starts.
		panic(err)
	}
	return includeLine.ReplaceAllStringFunc(string(text), func(line string) string {
		return source(includeLine.FindStringSubmatch(line)[1])
	})
}
