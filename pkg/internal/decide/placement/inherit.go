package placement

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// SharesAreOf says whether some clusters' shares are those of a count, which is nil for a kind that has none.
func SharesAreOf(total *int32, clusters []workv1alpha2.TargetCluster, divided bool) bool {
	if total == nil || len(clusters) == 0 {
		return len(clusters) > 0
	}
	if !divided {
		return !slices.ContainsFunc(clusters, func(c workv1alpha2.TargetCluster) bool { return c.Replicas != *total })
	}
	return Total(clusters) == int64(*total)
}

// Inherit keeps the current clusters, which another scheduler chose, whether or not Place would. It returns false if
// they do not fit the count, or one is not allowed. They are meant to stand for as long as the fingerprint does, which follows the
// placement, the count, the shares and what users have said of the clusters, but not the clusters' health or room.
func Inherit(in Input) (d Decision, fingerprint string, fits bool) {
	in.prepare()
	d = Decision{Clusters: in.remaining(), AffinityName: in.AffinityName}
	if in.Fresh || !SharesAreOf(in.Replicas, d.Clusters, Divided(&in.Placement)) {
		return Decision{}, "", false
	}
	for _, c := range in.Clusters {
		if _, incumbent := in.held[c.Name]; incumbent && !in.Allowed.Has(c) {
			return Decision{}, "", false
		}
	}
	// The text is a stored format: changing it would end every inherited placement at the upgrade.
	text, _ := json.Marshal([]any{in.Placement, in.Replicas, d.Clusters}) // they were decoded from JSON
	for _, c := range in.Clusters {
		text = fmt.Appendln(text, c.Name, c.Labels, c.Spec.Provider, c.Spec.Region, c.Spec.Zones)
		for _, taint := range c.Spec.Taints {
			if taint.Key != clusterv1alpha1.TaintNotReady && taint.Key != clusterv1alpha1.TaintUnreachable {
				text = fmt.Appendln(text, taint.ToString())
			}
		}
	}
	sum := sha256.Sum256(text)
	return d, hex.EncodeToString(sum[:10]), true
}
