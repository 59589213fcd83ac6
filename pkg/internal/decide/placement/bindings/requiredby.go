package bindings

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// spec.requiredBy has an entry for each parent, with that parent's clusters. A list that would be too long to store is folded:
// an entry names only the clusters that no earlier one does, and has a mask for all of its own. In both forms the entries
// together name every cluster that a parent needs. To learn what one parent needs, use Parents.

const (
	// longestUnfolded is a third of what etcd takes.
	longestUnfolded = 512 << 10
	// bytesOfParent is about what a parent takes without its clusters: its entry, its label, and that label in managedFields.
	bytesOfParent = 250
)

// Parents reads spec.requiredBy in either form.
type Parents struct {
	entries map[string]workv1alpha2.BindingSnapshot
	// named are the clusters of all entries, sorted.
	named []string
}

// ParentsIn does not see later changes of the list.
func ParentsIn(requiredBy []workv1alpha2.BindingSnapshot) Parents {
	p := Parents{entries: make(map[string]workv1alpha2.BindingSnapshot, len(requiredBy)), named: RequiredClusters(requiredBy)}
	for _, entry := range requiredBy {
		p.entries[entry.Name] = entry
	}
	return p
}

// RequiredClusters are those that any parent needs, sorted.
func RequiredClusters(requiredBy []workv1alpha2.BindingSnapshot) []string {
	names := sets.New[string]()
	for _, entry := range requiredBy {
		for _, target := range entry.Clusters {
			names.Insert(target.Name)
		}
	}
	return sets.List(names)
}

// Has says whether the binding of a name is a parent.
func (p Parents) Has(parent string) bool {
	_, has := p.entries[parent]
	return has
}

// Clusters returns a new list of those that a parent needs.
func (p Parents) Clusters(parent string) (clusters []string) {
	entry := p.entries[parent]
	for _, target := range entry.Clusters {
		clusters = append(clusters, target.Name)
	}
	if len(entry.ClusterMask) == 0 {
		return clusters
	}
	for i, cluster := range p.named {
		if hasBit(entry.ClusterMask, i) {
			clusters = append(clusters, cluster)
		}
	}
	slices.Sort(clusters)
	return slices.Compact(clusters)
}

// Needs says whether a cluster is one of a parent's.
func (p Parents) Needs(parent, cluster string) bool {
	entry := p.entries[parent]
	i, isNamed := slices.BinarySearch(p.named, cluster)
	isCluster := func(target workv1alpha2.TargetCluster) bool { return target.Name == cluster }
	return isNamed && (hasBit(entry.ClusterMask, i) || slices.ContainsFunc(entry.Clusters, isCluster))
}

func hasBit(mask []byte, i int) bool { return i/8 < len(mask) && mask[i/8]&(1<<(i%8)) != 0 }

// Requirement is a parent's entry before the list is folded.
func Requirement(namespace, parent string, clusters []string) workv1alpha2.BindingSnapshot {
	entry := workv1alpha2.BindingSnapshot{Namespace: namespace, Name: parent}
	entry.Clusters = slices.Grow(entry.Clusters, len(clusters))
	for _, cluster := range clusters {
		entry.Clusters = append(entry.Clusters, workv1alpha2.TargetCluster{Name: cluster})
	}
	return entry
}

// FoldIfLong turns entries that name all their clusters into spec.requiredBy.
func FoldIfLong(whole []workv1alpha2.BindingSnapshot) []workv1alpha2.BindingSnapshot {
	var size int
	for _, entry := range whole {
		size += bytesOfParent + bytesOfClusters(entry)
	}
	if size <= longestUnfolded {
		return whole
	}

	bitOf := map[string]int{}
	for i, cluster := range RequiredClusters(whole) {
		bitOf[cluster] = i
	}
	maskBytes := (len(bitOf) + 7) / 8
	storedMaskBytes := len(`"clusterMask":""`) + maskBytes*4/3
	isNamed := make([]bool, len(bitOf))
	folded := slices.Clone(whole)
	for i, entry := range whole {
		short := workv1alpha2.BindingSnapshot{Namespace: entry.Namespace, Name: entry.Name, ClusterMask: make([]byte, maskBytes)}
		for _, target := range entry.Clusters {
			bit := bitOf[target.Name]
			short.ClusterMask[bit/8] |= 1 << (bit % 8)
			if !isNamed[bit] {
				short.Clusters = append(short.Clusters, target)
			}
			isNamed[bit] = true
		}
		// A few names take less room than a mask.
		if bytesOfClusters(short)+storedMaskBytes < bytesOfClusters(entry) {
			folded[i] = short
		}
	}
	return folded
}

// IsFolded says whether any entry has a mask.
func IsFolded(requiredBy []workv1alpha2.BindingSnapshot) bool {
	return slices.ContainsFunc(requiredBy, func(entry workv1alpha2.BindingSnapshot) bool { return len(entry.ClusterMask) > 0 })
}

// WithAllClusters returns spec.requiredBy as if each parent needed every cluster that any does. No more is known of a folded
// list that has lost its masks.
func WithAllClusters(requiredBy []workv1alpha2.BindingSnapshot) []workv1alpha2.BindingSnapshot {
	all := RequiredClusters(requiredBy)
	whole := make([]workv1alpha2.BindingSnapshot, len(requiredBy))
	for i, entry := range requiredBy {
		whole[i] = Requirement(entry.Namespace, entry.Name, all)
	}
	return FoldIfLong(whole)
}

func bytesOfClusters(entry workv1alpha2.BindingSnapshot) (size int) {
	for _, target := range entry.Clusters {
		size += len(`{"name":""},`) + len(target.Name)
	}
	return size
}

// WithoutClusters returns spec.requiredBy with some clusters taken from every parent.
func WithoutClusters(requiredBy []workv1alpha2.BindingSnapshot, gone func(cluster string) bool) []workv1alpha2.BindingSnapshot {
	parents := ParentsIn(requiredBy)
	if !slices.ContainsFunc(parents.named, gone) {
		return requiredBy
	}
	whole := make([]workv1alpha2.BindingSnapshot, len(requiredBy))
	for i, entry := range requiredBy {
		whole[i] = Requirement(entry.Namespace, entry.Name, slices.DeleteFunc(parents.Clusters(entry.Name), gone))
	}
	return FoldIfLong(whole)
}
