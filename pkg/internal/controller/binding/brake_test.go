package binding

import (
	"fmt"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestEvictionsArePacedAfterTheFirstFew(t *testing.T) {
	b := newBrake(0.5)
	var turns []time.Duration
	for i := range evictionBurst + 2 {
		turns = append(turns, b.turn(model.Ref{Name: fmt.Sprint(i)}, noon).Sub(noon))
	}
	// One that asks again keeps its turn.
	turns = append(turns, b.turn(model.Ref{Name: fmt.Sprint(evictionBurst)}, noon).Sub(noon))
	want := []time.Duration{evictionBurst: 2 * time.Second, evictionBurst + 1: 4 * time.Second, evictionBurst + 2: 2 * time.Second}
	if diff := gocmp.Diff(want, turns); diff != "" {
		t.Error(diff)
	}
}

func TestAnOutageEndsWhenTheMembersThatAreDownLeave(t *testing.T) {
	b := newBrake(1)
	b.noteCluster("a", build.Cluster("a").Obj(), noon)
	b.noteCluster("b", build.Cluster("b").NotReady().Obj(), noon)
	b.noteCluster("c", build.Cluster("c").NotReady().Obj(), noon)
	during := b.lastOutage()
	b.noteCluster("c", build.Cluster("c").NotReady().Terminating().Obj(), noon)
	if after := b.lastOutage(); !during.Ongoing || after != (failover.Outage{Ended: noon}) {
		t.Errorf("got %+v, and then %+v", during, after)
	}
}
