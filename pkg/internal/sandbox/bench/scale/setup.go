package scale

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/simulated"
)

// join registers every member, and waits until all are Ready and the first one's pods are counted.
func (f *fleet) join(ctx context.Context) error {
	return f.measure(ctx, step{name: "join", run: func(ctx context.Context, began time.Time) error {
		if err := measure.Each(f.Members, func(i int) error { return f.hub.join(ctx, f.members[i]) }); err != nil {
			return err
		}
		ready := all(f.members, func(m *simulated.Member) bool { return f.hub.shows(ctx, m, (*clusterv1alpha1.Cluster).Ready) })
		if err := measure.Until(ctx, "all members to be Ready", pollMany, ready); err != nil {
			return err
		}
		f.reportTime("joining all, until they are Ready", began)
		return measure.Until(ctx, "the count of the first member's pods", pollMany, func() bool {
			return f.hub.shows(ctx, f.members[0], func(c *clusterv1alpha1.Cluster) bool {
				return c.Status.ResourceSummary != nil && c.Status.ResourceSummary.Allocated.Pods().Value() == int64(f.Pods)
			})
		})
	}})
}

// namespaces makes them on the hub, and waits until every member has them.
func (f *fleet) namespaces(ctx context.Context) error {
	return f.measure(ctx, step{name: "namespaces", run: func(ctx context.Context, began time.Time) error {
		for i := range f.Namespaces {
			if err := f.hub.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespaceName(i)}}); err != nil {
				return err
			}
		}
		for i := range f.Namespaces {
			everywhere := all(f.members, func(m *simulated.Member) bool { return m.HasNamespace(namespaceName(i)) })
			if err := measure.Until(ctx, "all members to have "+namespaceName(i), pollMany, everywhere); err != nil {
				return err
			}
		}
		f.reportTime("creating all, until every member has them", began)
		return nil
	}})
}

// create gives each workload the members that follow those of the one before.
func (f *fleet) create(ctx context.Context) error {
	for i := range f.Workloads {
		w := &workload{ObjectName: cache.NewObjectName(namespaceName(i%f.Namespaces), fmt.Sprint("app-", i))}
		for k := range f.Spread {
			w.members = append(w.members, f.members[(i*f.Spread+k)%f.Members])
		}
		f.workloads = append(f.workloads, w)
	}
	err := f.measure(ctx, step{name: "create", run: func(ctx context.Context, began time.Time) error {
		if err := f.add(ctx, f.workloads...); err != nil {
			return err
		}
		f.reportTime("creating all, until the hub shows them ready", began)
		return nil
	}})
	if err != nil {
		return err
	}
	first := f.workloads[0]
	binding, err := f.hub.raw.Get().AbsPath("/apis/work.karmada.io/v1alpha2/namespaces", first.Namespace, "resourcebindings", first.Name+"-deployment").DoRaw(ctx)
	if err != nil {
		return fmt.Errorf("reading a binding: %w", err)
	}
	f.report.Figure("a workload's binding", "%.1f KiB", float64(len(binding))/1024)
	return nil
}

func (f *fleet) reportTime(figure string, since time.Time) {
	f.report.Figure(figure, "%.2f s", time.Since(since).Seconds())
}
