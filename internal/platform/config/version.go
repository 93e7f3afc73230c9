package config

import "runtime/debug"

// Version is set by make. After go install it is the tag or commit that Go recorded.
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
