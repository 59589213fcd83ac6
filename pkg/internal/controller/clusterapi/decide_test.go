package clusterapi

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/setup/join"
)

func TestDecide(t *testing.T) {
	const ready, deleted = "status: {initialization: {controlPlaneInitialized: true}}", `deletionTimestamp: "2030-01-01T00:00:00Z"`
	object := func(metadata, rest string) *capi.Cluster {
		return new(build.YAML[capi.Cluster]("{metadata: {namespace: a, name: east, " + metadata + "}, " + rest + "}"))
	}
	running, paused := object("uid: one", ready), object("uid: one", "spec: {paused: true}, "+ready)
	joined := func(from *capi.Cluster, conditions ...metav1.Condition) *clusterv1alpha1.Cluster {
		member := build.Cluster("east").Obj()
		member.Status.Conditions = conditions
		observation{"here", from}.setLabelsAndOrigin(member)
		return member
	}
	for name, c := range map[string]struct {
		management types.UID
		object     *capi.Cluster
		member     *clusterv1alpha1.Cluster
		want       step
	}{
		"initialised":                    {object: running, want: stepJoin},
		"not initialised":                {object: object("uid: one", ""), want: stepNone},
		"opted out":                      {object: object(`labels: {tideway.io/join: "false"}`, ready), want: stepNone},
		"paused":                         {object: paused, want: stepNone},
		"deleted before it joined":       {object: object(deleted, ready), want: stepNone},
		"joined":                         {object: running, member: joined(running), want: stepUpdate},
		"being deleted":                  {object: object("uid: one, "+deleted, ready), member: joined(running), want: stepUnjoin},
		"gone":                           {member: joined(running), want: stepUnjoin},
		"made again under the same name": {object: object("uid: two", ready), member: joined(running), want: stepUnjoin},
		"deleted by a move":              {object: object("uid: one, "+deleted, "spec: {paused: true}"), member: joined(running), want: stepUpdate},
		"gone after a move":              {member: joined(paused), want: stepKeep},
		"another management cluster":     {management: "there", member: joined(running), want: stepKeep},
		"found again after a move":       {management: "there", object: object("uid: two", ready), member: joined(paused), want: stepJoin},
		"its token has expired":          {object: running, member: joined(running, metav1.Condition{Type: join.TokenCondition, Reason: join.TokenExpired}), want: stepJoin},
	} {
		if got := decide(observation{cmp.Or(c.management, "here"), c.object}, c.member); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestNames(t *testing.T) {
	long := strings.Repeat("x", 60)
	for name, want := range map[string][]string{"east": {"east", "east-team"}, "eu.west": {"eu-west-team"}, long: {}} {
		got := namesFor(types.NamespacedName{Namespace: "team", Name: name})
		other := namesFor(types.NamespacedName{Namespace: "other", Name: name})
		if len(got) != len(want)+1 || !slices.Equal(got[:len(want)], want) || slices.Contains(other, got[len(want)]) {
			t.Errorf("%s may be called %v, want %v and one that is not among %v", name, got, want, other)
		}
	}
}
