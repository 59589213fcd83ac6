package mirror

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func workload(kind, labels, annotations string) *unstructured.Unstructured {
	expand := strings.NewReplacer("$", "grafana.com/", "@", "grafana.com/rollout-mirror-replicas-from-resource-")
	return build.Object(fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {namespace: shop, name: b, labels: {%s}, annotations: {%s}}}",
		kind, expand.Replace(labels), expand.Replace(annotations)))
}

func TestRead(t *testing.T) {
	const group, mirrors = "rollout-group: g", "@name: size, @kind: Size, @api-version: example.com/v9"
	size, leader := new(model.NewRef("example.com/v1", "Size", "shop", "size")), new(model.NewRef("apps/v1", "StatefulSet", "shop", "a"))
	for name, c := range map[string]struct {
		labels, annotations string
		want                Settings
		// remark is part of the one remark that is expected.
		remark string
	}{
		"nothing":                      {},
		"a mirror":                     {group, mirrors, Settings{Group: "g", Follows: size, WriteBack: true}, ""},
		"the core group by default":    {group, "@name: rc, @kind: RC, @write-back: F", Settings{Group: "g", Follows: new(model.NewRef("v1", "RC", "shop", "rc"))}, ""},
		"an unreadable write-back":     {group, mirrors + ", @write-back: nope", Settings{Group: "g", Follows: size}, "counts as false"},
		"no group, no mirror":          {"", mirrors, Settings{}, "the label rollout-group"},
		"a name without a kind":        {group, "@name: size", Settings{Group: "g"}, "it needs " + KindAnnotation},
		"a mirror does not follow too": {group, mirrors + ", $rollout-downscale-leader: a", Settings{Group: "g", Follows: size, WriteBack: true}, "mirrors Size size"},
		"a forced follower": {
			group + ", $min-time-between-zones-downscale: 1h30m", `$rollout-downscale-leader: a, $rollout-upscale-only-when-leader-ready: "true", $rollout-force-replicas: "0"`,
			Settings{Group: "g", Follows: leader, Leader: true, AwaitLeader: true, Force: new(int32(0)), Spacing: 90 * time.Minute}, "",
		},
		"a negative force": {group, mirrors + `, $rollout-force-replicas: "-1"`, Settings{Group: "g", Follows: size, WriteBack: true}, "is no count"},
		"force alone":      {group, `$rollout-force-replicas: "2"`, Settings{Group: "g"}, "neither mirrors nor follows"},
		"a drain": {
			"", `$rollout-delayed-downscale: 1d6h, $rollout-prepare-delayed-downscale-url: "https://elsewhere/a%20b/?x=1", tideway.io/drain-timeout: 2d`,
			Settings{Drain: &Address{"https", 443, "/a b/", "x=1"}, Delay: 30 * time.Hour, GiveUp: 48 * time.Hour}, "",
		},
		"a delay of zero is none": {"", `$rollout-delayed-downscale: 0s, $rollout-prepare-delayed-downscale-url: "http://any"`, Settings{}, ""},
		"a hook": {
			`$prepare-downscale: "true", $no-downscale: "true"`, `$prepare-downscale-http-path: ingester/prepare, $prepare-downscale-http-port: "80"`,
			Settings{Hook: &Address{"http", 80, "/ingester/prepare", ""}, NoDownscale: true}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := Read(workload("StatefulSet", c.labels, c.annotations))
			if remarks := strings.Join(got.Remarks, "\n"); !strings.Contains(remarks, c.remark) || (c.remark == "") != (remarks == "") {
				t.Errorf("the remarks are %q, want %q", remarks, c.remark)
			}
			got.Remarks = nil
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMistakesForbidADecrease(t *testing.T) {
	const hook, url = `$prepare-downscale: "true"`, "$rollout-delayed-downscale: 1h, $rollout-prepare-delayed-downscale-url: "
	for _, c := range []struct{ kind, labels, annotations, want string }{
		{"StatefulSet", "", `$rollout-delayed-downscale: 1.5h, $rollout-prepare-delayed-downscale-url: "http://a"`, `"1.5h" is no duration`},
		{"StatefulSet", "", "$rollout-delayed-downscale: 1h", URLAnnotation + ": it is missing"},
		{"StatefulSet", "", `$rollout-prepare-delayed-downscale-url: "http://a"`, DelayAnnotation + ": it is missing"},
		{"StatefulSet", "", url + `"/drain"`, "must be a URL"},
		{"StatefulSet", "", url + `"ftp://a/drain"`, "must be a URL"},
		{"StatefulSet", "", url + `"http://me:secret\x40a/drain"`, "must not have a user name"},
		{"StatefulSet", "", url + `"http://a:70000/"`, "from 1 to 65535"},
		{"StatefulSet", "", url + `"http://a/../../secrets"`, "must be plain"},
		{"StatefulSet", "", url + `"http://a/%2e%2e/x"`, "must be plain"},
		{"StatefulSet", "", url + `"http://a/%252e%252e/x"`, "must be plain"},
		{"StatefulSet", "", url + `"http://a//b"`, "must be plain"},
		{"StatefulSet", "", url + `"http://a/b?c d"`, "must be URL-encoded"},
		{"Deployment", "", url + `"http://a"`, "only a StatefulSet's pods"},
		{"StatefulSet", hook, `$prepare-downscale-http-path: x, $prepare-downscale-http-port: "80.example.com"`, "must be a number"},
		{"StatefulSet", hook, `$prepare-downscale-http-path: a/../b, $prepare-downscale-http-port: "80"`, "must be plain"},
		{"StatefulSet", hook, `$prepare-downscale-http-port: "80"`, HookPathAnnotation + ": it is missing"},
		{"StatefulSet", "rollout-group: g, $min-time-between-zones-downscale: 1d", "", `"1d" is no duration`},
	} {
		faults := strings.Join(Read(workload(c.kind, c.labels, c.annotations)).Faults, "\n")
		if !strings.Contains(faults, c.want) || strings.Contains(faults, "secret@") {
			t.Errorf("%s %s: the faults are %q, want %q", c.labels, c.annotations, faults, c.want)
		}
	}
}

func TestAHoldPassesOnlyTheGatesOfAdmission(t *testing.T) {
	const hook, address = `$prepare-downscale: "true"`, `$prepare-downscale-http-path: x, $prepare-downscale-http-port: "80"`
	for name, c := range map[string]struct {
		kind, labels, annotations string
		calls, blocked            bool
	}{
		"a drain and zones":       {"StatefulSet", "rollout-group: g", `$rollout-delayed-downscale: 1h, $rollout-prepare-delayed-downscale-url: "http://a"`, false, false},
		"a mistake in the drain":  {"StatefulSet", hook, address + ", $rollout-delayed-downscale: 1.5h", true, false},
		"a mistake in the call":   {"StatefulSet", hook, "", false, true},
		"a kind that has no call": {"Deployment", hook, address, false, false},
		"no-downscale":            {"Deployment", `$no-downscale: "true"`, "", false, true},
	} {
		got := Read(workload(c.kind, c.labels, c.annotations)).ForHold()
		if got.Drain != nil || got.Group != "" || got.GiveUp <= 0 || (got.Hook != nil) != c.calls || (got.NoDownscale || len(got.Faults) > 0) != c.blocked {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
