package scale

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/simulated"
)

// These are how often a wait looks: for one workload, and for many things.
const (
	pollOne  = time.Millisecond
	pollMany = 10 * time.Millisecond
)

// workload is a Deployment that a policy of its own divides evenly over some members.
type workload struct {
	cache.ObjectName
	members []*simulated.Member
	// share is what each member is to have. It only rises, so that each write is a change.
	share int32
}

func (w *workload) total() int32 { return w.share * int32(len(w.members)) }

func (w *workload) metadata() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}
}

func namespaceName(i int) string { return fmt.Sprint("bench-", i) }

func (f *fleet) policyFor(w *workload) *policyv1alpha1.PropagationPolicy {
	placement := policyv1alpha1.Placement{
		ReplicaScheduling: &policyv1alpha1.ReplicaSchedulingStrategy{ReplicaSchedulingType: "Divided", ReplicaDivisionPreference: "Weighted"},
	}
	if len(w.members) < len(f.members) {
		placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{}
		for _, m := range w.members {
			placement.ClusterAffinity.ClusterNames = append(placement.ClusterAffinity.ClusterNames, m.Name)
		}
	}
	return &policyv1alpha1.PropagationPolicy{ObjectMeta: w.metadata(), Spec: policyv1alpha1.PropagationSpec{
		ResourceSelectors: []policyv1alpha1.ResourceSelector{{APIVersion: "apps/v1", Kind: "Deployment", Name: w.Name}},
		Placement:         placement,
	}}
}

// add creates the policies and then the Deployments, and waits until the hub shows them ready.
func (f *fleet) add(ctx context.Context, workloads ...*workload) error {
	err := measure.Each(len(workloads), func(i int) error { return f.hub.Create(ctx, f.policyFor(workloads[i])) })
	if err != nil {
		return err
	}
	err = measure.Each(len(workloads), func(i int) error {
		w := workloads[i]
		w.share = 1
		return f.hub.Create(ctx, measure.Deployment(w.Namespace, w.Name, w.total()))
	})
	if err != nil {
		return err
	}
	return f.awaitReady(ctx, workloads...)
}

// scale sets the count on the hub that gives each member one more replica.
func (f *fleet) scale(ctx context.Context, w *workload) error {
	w.share++
	return f.hub.Patch(ctx, &appsv1.Deployment{ObjectMeta: w.metadata()}, client.RawPatch(types.MergePatchType, measure.ScalePatch(w.total())))
}

func (f *fleet) scaleAll(ctx context.Context, workloads []*workload) error {
	return measure.Each(len(workloads), func(i int) error { return f.scale(ctx, workloads[i]) })
}

// awaitMembers waits until every member has its share of the workloads.
func awaitMembers(ctx context.Context, workloads ...*workload) error {
	for _, w := range workloads {
		arrived := all(w.members, func(m *simulated.Member) bool { return m.HasReplicas(w.ObjectName, w.share) })
		if err := measure.Until(ctx, "the members of "+w.Name, pollFor(workloads), arrived); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) awaitReady(ctx context.Context, workloads ...*workload) error {
	ready := all(workloads, func(w *workload) bool { return f.hub.showsReady(ctx, w) })
	return measure.Until(ctx, "the hub to show the workloads ready", pollFor(workloads), ready)
}

func pollFor(workloads []*workload) time.Duration {
	if len(workloads) == 1 {
		return pollOne
	}
	return pollMany
}

// all returns a test of whether something has held for each item. It does not look again at one that has passed,
// so that waiting takes little CPU from what is measured.
func all[T any](items []T, holds func(T) bool) func() bool {
	return func() bool {
		for len(items) > 0 && holds(items[0]) {
			items = items[1:]
		}
		return len(items) == 0
	}
}
