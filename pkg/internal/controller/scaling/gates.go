package scaling

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// place is a workload in the cluster where its pods are.
type place struct {
	gates.Workload
	kind       model.Kind
	connection *member.Connection
}

// peers are the workloads of its kind and namespace there.
func (p place) peers() dynamic.ResourceInterface {
	return p.connection.Dynamic.Resource(p.kind.Resource).Namespace(p.Ref.Namespace)
}

// zones asks the API server. No cache would do: a group may have workloads that are not ours.
func (p place) zones(ctx context.Context, group string) ([]unstructured.Unstructured, error) {
	list, err := p.peers().List(ctx, metav1.ListOptions{LabelSelector: labels.Set{mirror.GroupLabel: group}.String()})
	if err != nil {
		return nil, fmt.Errorf("listing the group %s: %w", group, err)
	}
	return list.Items, nil
}

// answerGates carries out a request of the gates.
func (r *reconciler) answerGates(ctx context.Context, p place, answers *gates.Answers, request gates.Request, now time.Time) {
	switch request := request.(type) {
	case gates.CallPods:
		verdict := r.drainer.Ask(p.Cluster, p.connection.Typed, request.Order)
		if request.Order.Hook {
			answers.Hook = &verdict
		} else {
			answers.Drain = &verdict
		}
	case gates.RecallHook:
		answers.LastHook = new(r.drainer.Recall(p.Cluster, request.Order))
	case gates.ReadZones:
		workloads, err := p.zones(ctx, request.Group)
		answers.Zones = &gates.Zones{Workloads: workloads, Failure: err}
	case gates.TakeTurn:
		turn := r.turns.take(p.Workload, request, r.awaitsEarlierZone(ctx, p.Workload, request.Group), now)
		turn.At = r.mgr.Now()
		answers.Turn = &turn
	default:
		panic(fmt.Sprintf("there is no answer to a %T", request))
	}
}

// awaitsEarlierZone is true if a change is on its way to a zone that comes before a workload by name. It looks at the
// stages in the order in which a change passes them, so that one which moves on meanwhile is not missed.
func (r *reconciler) awaitsEarlierZone(ctx context.Context, workload gates.Workload, group string) bool {
	zones, pending := r.index.earlierZones(workload.Ref, group)
	return pending || slices.ContainsFunc(zones, func(zone model.Ref) bool {
		template, _ := r.Store.Get(ctx, zone) // what cannot be read is not awaited
		plan, report := r.Fleet.Report(zone, workload.Cluster)
		return gates.ChangeIsOnItsWay(template, plan, workload.Cluster, report)
	})
}

// commitGates carries out the part of an outcome that is no write.
func (r *reconciler) commitGates(workload gates.Workload, o gates.Outcome, now time.Time) {
	if o.DropDrain {
		r.drainer.DropDrain(workload)
	}
	if o.DropHook {
		r.drainer.DropHook(workload)
	}
	if !o.ExpectedAt.IsZero() {
		r.turns.expect(workload, o.Group, o.ExpectedAt, now)
	}
	if !o.InLine {
		r.turns.withdraw(workload)
	}
}

// holdTurn keeps a zone's turn until its write has ended, whatever the result: one that fails may have taken effect.
func (r *reconciler) holdTurn(workload gates.Workload, o gates.Outcome) (end func()) {
	if !o.UsesTurn {
		return func() {}
	}
	written := r.turns.write(workload, o.Group, r.mgr.Now())
	return func() { written(r.mgr.Now()) }
}

// forget is for a workload that needs no more looking after.
func (r *reconciler) forget(workload gates.Workload) {
	r.drainer.DropDrain(workload)
	r.drainer.DropHook(workload)
	r.turns.withdraw(workload)
	r.waits.remove(workload)
}
