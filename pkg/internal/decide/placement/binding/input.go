package binding

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
)

// StoredInput is the part of a placement's input that follows from a template and its binding, which must have a placement.
// It takes the clusters' room from their status. The caller adds the count.
func StoredInput(template *unstructured.Unstructured, b *bindings.Binding, r bindings.Record, clusters []*clusterv1alpha1.Cluster) placement.Input {
	in := storedInput(template, podspec.ClaimsOf(template), b, r)
	in.Clusters, in.Allowed = clusters, StoredAllowed(b, r)
	return in
}

// StoredAllowed is the limit under which the hub last wrote a binding.
func StoredAllowed(b *bindings.Binding, r bindings.Record) placement.Allowed {
	if r.Allowed == "" {
		return placement.Allowed{}
	}
	return placement.ParseAllowed(cmp.Or(b.Namespace, b.Spec.Resource.Name), r.Allowed)
}

// storedInput has no clusters.
func storedInput(template *unstructured.Unstructured, claims podspec.Claims, b *bindings.Binding, r bindings.Record) placement.Input {
	in := placement.Input{
		UID: template.GetUID(), GVK: template.GroupVersionKind(), Whole: len(b.Spec.Components) > 0, Placement: *b.Spec.Placement,
		Current: staying(b), Evicting: bindings.Evicting(b), Applied: bindings.AppliedPlacement(b), AffinityName: b.Annotations[bindings.AffinityAnnotation],
		Caps: r.Caps(), FullShares: r.FullShares,
		Free: func(cluster *clusterv1alpha1.Cluster) int32 {
			return capacity.Free(cluster, capacity.RequestOf(&b.Spec))
		},
	}
	if claims.Any() {
		in.Volumes = &r.Volumes
	}
	return in
}

// inputOf adds what only the hub knows to the stored input, but for its reservations.
func inputOf(s *Snapshot, w *workload, d *draft) placement.Input {
	in := storedInput(s.Template, w.claims, d.Binding, d.record)
	s.Fleet.narrow(&in)
	in.Versions, in.Replicas, in.Retained = s.Kind.Versions, w.size.Replicas, retainedCounts(s, w, d)
	in.Allowed = w.allowed
	if rescheduleDue(d.Binding) {
		in.Fresh, in.Caps = true, nil
	}
	groups := ptr.Deref(d.Spec.WorkloadAffinityGroups, workv1alpha2.WorkloadAffinityGroups{})
	if groups.AffinityGroup != "" {
		in.With = peers(s, bindings.InAffinityGroup(groups.AffinityGroup))
	}
	if groups.AntiAffinityGroup != "" {
		in.Without = peers(s, bindings.InAntiAffinityGroup(groups.AntiAffinityGroup))
	}
	return in
}

// rescheduleDue says whether somebody has asked for a placement from scratch, and has not had it.
func rescheduleDue(b *bindings.Binding) bool {
	asked, handled := b.Spec.RescheduleTriggeredAt, b.Annotations[bindings.RescheduledAnnotation]
	return asked != nil && (handled == bindings.RescheduleWanted || handled != stamp(asked) && !asked.Before(b.Status.LastScheduledTime))
}

func stamp(t *metav1.Time) string { return t.UTC().Format(time.RFC3339) }

// groupsOf returns nil for a template that is in no group.
func groupsOf(template *unstructured.Unstructured, affinity *policyv1alpha1.WorkloadAffinity) *workv1alpha2.WorkloadAffinityGroups {
	if affinity == nil || template.GetNamespace() == "" {
		return nil
	}
	name := func(group *policyv1alpha1.WorkloadGroup) string {
		key := ptr.Deref(group, policyv1alpha1.WorkloadGroup{}).GroupByLabelKey
		if value, labelled := template.GetLabels()[key]; labelled {
			return key + "=" + value
		}
		return ""
	}
	groups := workv1alpha2.WorkloadAffinityGroups{AffinityGroup: name(affinity.Affinity), AntiAffinityGroup: name(affinity.AntiAffinity)}
	if groups == (workv1alpha2.WorkloadAffinityGroups{}) {
		return nil
	}
	return &groups
}

// peers returns the clusters of each other workload of a group that is placed.
func peers(s *Snapshot, group bindings.Relation) map[string][]string {
	clusters := map[string][]string{}
	for _, other := range s.Lookup.Related(group) {
		if bindings.Ref(other) != s.Ref && len(other.Spec.Clusters) > 0 {
			clusters[other.Name] = namesOf(other.Spec.Clusters)
		}
	}
	return clusters
}
