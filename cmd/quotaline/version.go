package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version describes this build. Go stamps it with the tag of the clone that it
// was built in, or else with the commit's time and hash.
func version() string {
	stamp := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		stamp = build.Main.Version
	}
	return fmt.Sprintf("quotaline %s %s %s/%s", stamp, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
