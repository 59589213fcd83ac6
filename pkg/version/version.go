// Package version tells which release of Tideway a program is.
package version

import "runtime/debug"

// release is set by the linker in the archives and the image that `make dist` builds.
var release string

// String is a version such as v1.2.0. A build outside a release has the pseudo-version of its commit, or else v0.0.0-dev.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "v0.0.0-dev"
}
