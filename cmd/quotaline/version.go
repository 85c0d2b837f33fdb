package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version returns the Git tag of this build or, if it has none, the commit's time and hash.
func version() string {
	moduleVersion := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		moduleVersion = build.Main.Version
	}
	return fmt.Sprintf("quotaline %s %s %s/%s", moduleVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
