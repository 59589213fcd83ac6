package status

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

const (
	// mostItems is how many clusters have a whole item in a binding.
	mostItems = 100
	// mostStatusBytes bounds the statuses in those items, in a binding that has more clusters. etcd takes 1.5 MiB in all.
	mostStatusBytes = 256 << 10
)

// concern is why a user would look for a cluster in a binding. Those with the lowest are listed.
type concern int

const (
	refused concern = iota
	heldBack
	notApplied
	notHealthy
	offShare
	atShare
)

func concernOf(e entry, report delivery.Report, share int32) concern {
	switch {
	case report.State == delivery.Failed:
		return refused
	case e.item.AppliedMessage != "":
		return heldBack
	case !e.item.Applied:
		return notApplied
	case e.item.Health != workv1alpha2.ResourceHealthy:
		return notHealthy
	}
	if running, ready := e.member.Pods(); running != share || ready != share {
		return offShare
	}
	return atShare
}

// listOf returns the binding's items, sorted by cluster, and the sum of those that are left out, or nil.
func listOf(s Snapshot, entries []entry) (items []workv1alpha2.AggregatedStatusItem, omitted *workv1alpha2.OmittedClusters) {
	stored := storedItemsOf(s)
	if len(entries) <= mostItems {
		for _, e := range entries {
			items = append(items, stored.asStored(stored.complete(e)))
		}
		return items, nil
	}

	var sum workv1alpha2.OmittedClusters
	var statusBytes int
	for i, e := range byConcern(s, entries) {
		if i >= mostItems && !stored.isRecord() {
			addOmitted(&sum, e)
			continue
		}
		item := stored.complete(*e.entry)
		if item.Status != nil {
			statusBytes += len(item.Status.Raw)
		}
		if i >= mostItems || statusBytes > mostStatusBytes {
			item.Status = stored.recordOf(item.Status)
		}
		if i >= mostItems {
			item.AppliedMessage = fmt.Sprintf("%.100s", item.AppliedMessage)
		}
		items = append(items, stored.asStored(item))
	}
	slices.SortFunc(items, func(a, b workv1alpha2.AggregatedStatusItem) int { return cmp.Compare(a.ClusterName, b.ClusterName) })
	if sum.Clusters == 0 {
		return items, nil
	}
	return items, &sum
}

type rankedEntry struct {
	*entry
	concern concern
}

// byConcern keeps the order of names among equals, so that the same reports always give the same list.
func byConcern(s Snapshot, entries []entry) []rankedEntry {
	shares := make(map[string]int32, len(s.Binding.Spec.Clusters))
	for _, target := range s.Binding.Spec.Clusters {
		shares[target.Name] = target.Replicas
	}
	ranked := make([]rankedEntry, len(entries))
	for i, e := range entries {
		ranked[i] = rankedEntry{&entries[i], concernOf(e, s.Reports[e.member.Name], shares[e.member.Name])}
	}
	slices.SortStableFunc(ranked, func(a, b rankedEntry) int { return cmp.Compare(a.concern, b.concern) })
	return ranked
}

func addOmitted(sum *workv1alpha2.OmittedClusters, e rankedEntry) {
	sum.Clusters++
	if e.concern > notApplied {
		sum.Applied++
	}
	if e.item.Health == workv1alpha2.ResourceHealthy {
		sum.Healthy++
	}
	if e.concern == atShare {
		sum.AtShare++
	}
	_, ready := e.member.Pods()
	sum.ReadyReplicas += ready
}

// truncated has the totals of all clusters, whether or not they are listed.
func truncated(entries []entry, omitted *workv1alpha2.OmittedClusters) metav1.Condition {
	var applied, healthy int
	for _, e := range entries {
		if e.item.Applied {
			applied++
		}
		if e.item.Health == workv1alpha2.ResourceHealthy {
			healthy++
		}
	}
	rest := "leaves the rest out"
	if omitted == nil {
		rest = "has short items for the rest"
	}
	message := fmt.Sprintf("of %d clusters, %d are applied and %d healthy; aggregatedStatus shows %d, those with problems first, and %s",
		len(entries), applied, healthy, mostItems, rest)
	return conditions.Of(workv1alpha2.ConditionStatusTruncated, true, workv1alpha2.ReasonTooManyClusters, message)
}
