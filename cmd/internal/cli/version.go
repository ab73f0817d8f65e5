package cli

import (
	"cmp"
	"runtime/debug"
)

// version is set by the linker in a release.
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}

type versionFlag bool

// BeforeReset is a kong hook that runs before the command line is validated, so --version works without a command.
func (versionFlag) BeforeReset(a *app) error {
	return cmp.Or(a.printf("fr %s", currentVersion()), error(exitCode(exitOK)))
}
