package binding

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
)

// draft is the binding that a decision will write, with its record.
type draft struct {
	*bindings.Binding
	record bindings.Record
}

// newDraft copies a binding whose record can be read.
func newDraft(b *bindings.Binding) *draft {
	own, _ := bindings.ReadRecord(b) // Decide goes no further with one that cannot
	d := &draft{Binding: b.DeepCopy(), record: own}
	if own.Folded && !bindings.IsFolded(d.Spec.RequiredBy) {
		d.Spec.RequiredBy = bindings.WithAllClusters(d.Spec.RequiredBy)
	}
	return d
}

// annotate removes the key if the value is empty.
func (d *draft) annotate(key, value string) {
	if value == "" {
		delete(d.Annotations, key)
	} else {
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, key, value)
	}
}

// setApplied notes that the clusters are the result of the present placement, under one of its terms.
func (d *draft) setApplied(affinityName string) {
	d.annotate(workv1alpha2.AppliedPlacementAnnotation, bindings.EncodePlacement(d.Spec.Placement))
	d.annotate(bindings.AffinityAnnotation, affinityName)
}

// setDeparting replaces the clusters that may still have a copy and are to have none.
func (d *draft) setDeparting(causes map[string]departure.Cause) {
	d.record.Causes = causes
	d.annotate(bindings.DepartingAnnotation, strings.Join(slices.Sorted(maps.Keys(causes)), ","))
	causesIn := ""
	if len(causes) > 0 {
		causesIn = bindings.RecordAnnotation
	}
	d.annotate(bindings.CausesAnnotation, causesIn)
}

// dropClusters takes some out of everything that makes them present.
func (d *draft) dropClusters(gone func(cluster string) bool) {
	isGone := func(target workv1alpha2.TargetCluster) bool { return gone(target.Name) }
	d.Spec.Clusters = slices.DeleteFunc(d.Spec.Clusters, isGone)
	d.Spec.GracefulEvictionTasks = slices.DeleteFunc(d.Spec.GracefulEvictionTasks, func(task failover.Task) bool { return gone(task.FromCluster) })
	d.Spec.RequiredBy = bindings.WithoutClusters(d.Spec.RequiredBy, gone)
	d.record.Sent = slices.DeleteFunc(d.record.Sent, gone)
	maps.DeleteFunc(d.record.Displaced, func(cluster string, _ *bindings.Displacement) bool { return gone(cluster) })
	maps.DeleteFunc(d.record.Returns, func(cluster string, _ bindings.Return) bool { return gone(cluster) })
	d.record.Drains.Forget(gone)
	if d.record.Move != nil {
		maps.DeleteFunc(d.record.Move.Counts, func(cluster string, _ int32) bool { return gone(cluster) })
	}
}

func (d *draft) isEvicting(cluster string) bool {
	return slices.ContainsFunc(d.Spec.GracefulEvictionTasks, func(task failover.Task) bool { return task.FromCluster == cluster })
}

// isSpent is true if no workload needs the template, and no copy and no data are left to look after.
func (d *draft) isSpent() bool {
	remembersClusters := len(d.record.LeftBehind) > 0 || len(d.record.Left) > 0 || len(d.record.Volumes.Outdated) > 0
	return len(d.Spec.RequiredBy) == 0 && len(bindings.Holders(d.Binding, d.record)) == 0 && !remembersClusters
}

// removeFinalizers takes the hub's own off, and says whether there were any.
func (d *draft) removeFinalizers() bool {
	before := len(d.Finalizers)
	d.Finalizers = slices.DeleteFunc(d.Finalizers, func(name string) bool {
		return name == workv1alpha2.DependenciesFinalizer || name == bindings.Finalizer(d.Binding)
	})
	return len(d.Finalizers) < before
}

func (d *draft) addFinalizer(name string) {
	if !slices.Contains(d.Finalizers, name) {
		d.Finalizers = append(d.Finalizers, name)
	}
}

// finish returns the binding with the record in it.
func (d *draft) finish() *bindings.Binding {
	d.record.Folded = bindings.IsFolded(d.Spec.RequiredBy)
	d.annotate(bindings.RecordAnnotation, d.record.String())
	return d.Binding
}

// writes returns what turns the stored binding, which may be nil, into the draft.
func (d *draft) writes(stored *bindings.Binding) []Write {
	b := d.finish()
	switch {
	case stored == nil:
		return []Write{{Create, b}}
	case equality.Semantic.DeepEqual(stored.Spec, b.Spec) && equality.Semantic.DeepEqual(stored.ObjectMeta, b.ObjectMeta):
		return nil
	}
	return []Write{{Update, b}}
}

// staying are a binding's clusters, less those that it is failing over from.
func staying(b *bindings.Binding) []workv1alpha2.TargetCluster {
	return without(b.Spec.Clusters, bindings.Evicting(b))
}

// without returns a new list.
func without(targets []workv1alpha2.TargetCluster, names []string) []workv1alpha2.TargetCluster {
	left := sets.New(names...)
	return slices.DeleteFunc(slices.Clone(targets), func(target workv1alpha2.TargetCluster) bool { return left.Has(target.Name) })
}

func namesOf(targets []workv1alpha2.TargetCluster) (names []string) {
	names = slices.Grow(names, len(targets))
	for _, target := range targets {
		names = append(names, target.Name)
	}
	return names
}

func sharesOf(targets []workv1alpha2.TargetCluster) map[string]int32 {
	shares := make(map[string]int32, len(targets))
	for _, target := range targets {
		shares[target.Name] = target.Replicas
	}
	return shares
}
