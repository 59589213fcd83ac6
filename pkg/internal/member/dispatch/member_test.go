package dispatch

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func planFor(name string, clusters ...string) *delivery.Plan {
	plan := &delivery.Plan{Ref: model.Ref{Name: name}, Targets: map[string]delivery.Target{}}
	for _, cluster := range clusters {
		plan.Targets[cluster] = delivery.Target{Action: delivery.Freeze}
	}
	return plan
}

func TestAReconnectConcernsOnlyThatMembersCopies(t *testing.T) {
	runtime := &stepped{}
	d := New(t.Context(), runtime, "hub")
	for _, plan := range []*delivery.Plan{
		planFor("here", "east", "west"), planFor("elsewhere", "west"), planFor("moved", "east"), planFor("moved", "west"), planFor("forgotten", "east"),
	} {
		d.Set(plan)
	}
	d.Forget(model.Ref{Name: "forgotten"})
	var notices []member.Notice
	d.Subscribe(func(notice member.Notice) { notices = append(notices, notice) })

	connection, err := member.ConnectTo(&rest.Config{Host: "https://127.0.0.1:1"}) // stepped sends nothing
	if err != nil {
		t.Fatal(err)
	}
	d.Use("east", connection)
	here := model.Ref{Name: "here"}
	if diff := cmp.Diff([]member.Notice{{Ref: here, Priority: queue.Recheck, Cluster: "east"}}, notices); diff != "" {
		t.Errorf("the notices (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]any{here}, runtime.ready); diff != "" {
		t.Errorf("the member's queue (-want +got):\n%s", diff)
	}
}
