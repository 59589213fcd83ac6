package bindings

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
)

// PlacedIn are the clusters that are to have a copy in their own right, if only for a while longer.
func PlacedIn(b *Binding, record Record) sets.Set[string] {
	names := sets.New(Evicting(b)...)
	for _, target := range b.Spec.Clusters {
		names.Insert(target.Name)
	}
	if record.Move != nil {
		names = names.Union(sets.KeySet(record.Move.Counts))
	}
	return names
}

// Present are those of PlacedIn, and those in which a workload needs a copy.
func Present(b *Binding, record Record) sets.Set[string] {
	names := PlacedIn(b, record)
	for _, parent := range b.Spec.RequiredBy {
		for _, target := range parent.Clusters {
			names.Insert(target.Name)
		}
	}
	return names
}

// Holders are all the clusters that may have a copy.
func Holders(b *Binding, record Record) sets.Set[string] {
	return Present(b, record).Insert(Departing(b)...).Insert(record.Sent...)
}

// MayHaveCopy says whether a cluster is one of the Holders. If the record cannot be read, every cluster that it or the rest
// of the binding names counts, and for those the error says why the binding will not let go of them. A compressed one may
// name any.
func MayHaveCopy(b *Binding, cluster string) (bool, error) {
	text := b.Annotations[RecordAnnotation]
	mayBeInRecord := isCompressed(text) || strings.Contains(text, strconv.Quote(cluster))
	if !mayBeInRecord && !Holders(b, Record{}).Has(cluster) {
		return false, nil // as for most bindings, whose records are then not decoded
	}
	record, err := ReadRecord(b)
	return err != nil || Holders(b, record).Has(cluster), err
}

// Evicting names the clusters of a binding's eviction tasks.
func Evicting(b *Binding) (clusters []string) {
	for _, task := range b.Spec.GracefulEvictionTasks {
		clusters = append(clusters, task.FromCluster)
	}
	return clusters
}

// Kept are the departing clusters whose copy the hub does not delete.
func Kept(b *Binding) []string {
	departing := Departing(b)
	if len(departing) == 0 || b.DeletionTimestamp != nil {
		return nil
	}
	record, err := ReadRecord(b)
	if err != nil {
		return departing
	}
	released := sets.New(record.Released...)
	return slices.DeleteFunc(departing, func(cluster string) bool {
		c := departure.Case{Kind: Ref(b).GroupKind, Cause: record.Causes[cluster], Preserved: released.Has(cluster)}
		return departure.Admit(c) != departure.Keep
	})
}

// mostShares is how many clusters SharesAnnotation names.
const mostShares = 100

// JoinShares is the value of SharesAnnotation. A long list is cut, and ends in a hash that changes with any share.
func JoinShares(shares []string) string {
	whole := strings.Join(shares, ",")
	if len(shares) <= mostShares {
		return whole
	}
	const shown = 10
	sum := sha256.Sum256([]byte(whole))
	return fmt.Sprintf("%s and %d more (%x)", strings.Join(shares[:shown], ","), len(shares)-shown, sum[:6])
}

// StoredStatuses are what a binding, which may be nil, last showed of each cluster's copy. Only that of a Job or a Pod is
// sure to leave no cluster out.
func StoredStatuses(b *Binding) map[string][]byte {
	if b == nil {
		return nil
	}
	statuses := make(map[string][]byte, len(b.Status.AggregatedStatus))
	for _, item := range b.Status.AggregatedStatus {
		if item.Status != nil {
			statuses[item.ClusterName] = item.Status.Raw
		}
	}
	return statuses
}
