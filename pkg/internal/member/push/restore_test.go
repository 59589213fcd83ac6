package push

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestRestored(t *testing.T) {
	object := func(metadata, spec string) string { return "{metadata: {" + metadata + "}, spec: {" + spec + "}}" }
	lowered := func(values string) string {
		return "annotations: {tideway.io/hash: h, tideway.io/lowered: '" + values + "'}"
	}
	const clean = "annotations: {}"
	for name, c := range map[string]struct{ live, want string }{
		"a workload that sleeps": {object(lowered(`{"version":1,"replicas":3}`), "replicas: 0"), object(clean, "replicas: 3")},
		"one under a ceiling":    {object(lowered(`{"replicas":8}`), "replicas: 2"), object(clean, "replicas: 8")},
		"one that has grown":     {object(lowered(`{"replicas":3}`), "replicas: 5"), object(clean, "replicas: 5")},
		"a CronJob":              {object(lowered(`{"suspended":true}`), "suspend: true"), object(clean, "suspend: false")},
		"the user's suspension":  {object(clean, "suspend: true"), object(clean, "suspend: true")},
		"an autoscaler": {
			object(lowered(`{"minReplicas":4,"maxReplicas":9}`), "minReplicas: 2, maxReplicas: 2"), object(clean, "minReplicas: 4, maxReplicas: 9"),
		},
		"a hold": {
			object(`labels: {tideway.io/held: "7"}, annotations: {tideway.io/held-by: "plan:night"}`, "replicas: 0"), object("labels: {}, "+clean, "replicas: 7"),
		},
		"a hold of a share that a sleep made zero": {
			object(`labels: {tideway.io/held: "0"}, annotations: {tideway.io/held-by: "plan:night", tideway.io/lowered: '{"replicas":3}'}`, "replicas: 0"),
			object("labels: {}, "+clean, "replicas: 3"),
		},
	} {
		got, err := restored(build.Object(c.live), []string{"spec", "replicas"})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(build.Object(c.want), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestACopyWithAnAbsurdRecordIsNotTakenForRestored(t *testing.T) {
	for _, text := range []string{"spoilt", "null", "{}", `{"replica":3}`, `{"replicas":-3}`, `{"version":2,"replicas":3}`} {
		live := build.Object("{metadata: {annotations: {tideway.io/lowered: '" + text + "'}}, spec: {replicas: 0}}")
		if got, err := restored(live, []string{"spec", "replicas"}); err == nil {
			t.Errorf("%s: got %v, want an error", text, got)
		}
	}
}
