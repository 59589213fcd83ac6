package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// stamp is what a release says about its source. It never depends on when or where the release is built.
type stamp struct {
	version string
	// commit is empty outside a git checkout.
	commit string
	time   time.Time
}

// readStamp takes the version from git unless one is named, and the time unless $SOURCE_DATE_EPOCH is set.
func readStamp(ctx context.Context, root, named string) (stamp, error) {
	git := func(args ...string) (string, error) {
		output, err := exec.CommandContext(ctx, "git", append([]string{"-C", root}, args...)...).Output()
		return strings.TrimSpace(string(output)), err
	}
	s := stamp{version: named, time: time.Unix(0, 0).UTC()}
	head, err := git("log", "-1", "--no-show-signature", "--format=%H %ct")
	if err == nil {
		var seconds int64
		_, err = fmt.Sscan(head, &s.commit, &seconds)
		s.time = time.Unix(seconds, 0).UTC()
	}
	if named == "" {
		if err != nil {
			return s, fmt.Errorf("git names no commit here (%w); pass -version", err)
		}
		if s.version, err = git("describe", "--tags", "--exact-match", "--match=v[0-9]*"); err != nil {
			s.version = fmt.Sprintf("v0.0.0-%s-%.12s", s.time.Format("20060102150405"), s.commit)
		}
		if changes, err := git("status", "--porcelain"); err != nil {
			return s, fmt.Errorf("asking git for changes: %w", err)
		} else if changes != "" {
			s.version += "-dirty"
		}
	}
	// Helm wants a semantic version, and an image's tag cannot have a plus sign.
	if parsed, err := version.ParseSemantic(s.version); err != nil || "v"+parsed.String() != s.version || parsed.BuildMetadata() != "" {
		return s, fmt.Errorf("the version %q must have the form v1.2.0 or v1.2.0-rc.1", s.version)
	}
	if text := os.Getenv("SOURCE_DATE_EPOCH"); text != "" {
		seconds, err := strconv.ParseUint(text, 10, 33)
		if err != nil {
			return s, fmt.Errorf("SOURCE_DATE_EPOCH must be the seconds since 1970, not %q", text)
		}
		s.time = time.Unix(int64(seconds), 0).UTC()
	}
	return s, nil
}
