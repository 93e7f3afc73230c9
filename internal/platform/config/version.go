package config

import "runtime/debug"

// Version is the program's version. The Makefile sets it when linking. Otherwise it is the tag or commit that Go
// recorded in the build, or "dev".
var Version string

func init() {
	if Version != "" {
		return
	}
	Version = "dev"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		Version = build.Main.Version
	}
}
