package delivery

import (
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const statusWithConditions = `{"observedGeneration":2,"replicas":3,"readyReplicas":2,"conditions":[
	{"type":"Available","status":"False","reason":"MinimumReplicasUnavailable","message":"Too few are available."},
	{"type":"Progressing","status":"True","reason":"ReplicaSetUpdated","message":"It is progressing."}]}`

func TestCountsGiveTheKindsVerdicts(t *testing.T) {
	kind := model.Kind{CountsReady: true}
	for _, status := range []string{"", `{}`, `{"observedGeneration":1,"replicas":4,"readyReplicas":4}`, `{"observedGeneration":3,"replicas":2}`, statusWithConditions} {
		c := &Copy{Generation: 2, Instance: replicas.Instance{Count: new(int32(3))}, Status: []byte(status)}
		wantReady, wantCurrent := kind.Ready(c.Fields(), 2)
		if ready, current := c.Ready(kind); ready != wantReady || current != wantCurrent {
			t.Errorf("%s: Ready is %d, %t; want %d, %t", status, ready, current, wantReady, wantCurrent)
		}
		if got, want := c.HasPods(kind), kind.HasPods(c.Fields(), 3); got != want {
			t.Errorf("%s: HasPods is %t", status, got)
		}
	}
}

func TestReadyDecodesNoConditions(t *testing.T) {
	c := &Copy{Status: []byte(statusWithConditions)}
	whole := testing.AllocsPerRun(10, func() { c.Fields() })
	if got := testing.AllocsPerRun(10, func() { c.Ready(model.Kind{CountsReady: true}) }); got > whole/3 {
		t.Errorf("Ready makes %v allocations, and decoding the whole status %v", got, whole)
	}
}

func BenchmarkReady(b *testing.B) {
	c := &Copy{Status: []byte(statusWithConditions)}
	for name, kind := range map[string]model.Kind{"built-in": {CountsReady: true}, "custom": {CountsReady: true, Custom: true}} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				c.Ready(kind)
			}
		})
	}
}
