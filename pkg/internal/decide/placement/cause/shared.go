package cause

import (
	"cmp"
	"maps"
	"slices"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// mostMessages is how many shared causes of a binding keep their message.
const mostMessages = 20

// Share groups the causes of many clusters, so that their size grows only by each cluster's name.
func Share(causes map[string]workv1alpha2.Cause) []workv1alpha2.SharedCause {
	causes = maps.Clone(causes)
	var messages int
	for _, shared := range group(causes) {
		if shared.Message != "" {
			messages++
		}
		if messages <= mostMessages {
			continue
		}
		for _, cluster := range shared.Clusters {
			causes[cluster] = workv1alpha2.Cause{Reason: shared.Reason, Since: shared.Since}
		}
	}
	return group(causes)
}

// group puts the largest groups first.
func group(causes map[string]workv1alpha2.Cause) []workv1alpha2.SharedCause {
	var groups []workv1alpha2.SharedCause
	indexes := map[gist]int{}
	for _, cluster := range slices.Sorted(maps.Keys(causes)) {
		c := causes[cluster]
		key := gistOf(c)
		if _, exists := indexes[key]; !exists {
			indexes[key] = len(groups)
			groups = append(groups, workv1alpha2.SharedCause{Reason: c.Reason, Message: c.Message, Since: c.Since})
		}
		shared := &groups[indexes[key]]
		shared.Clusters = append(shared.Clusters, cluster)
		if c.Since.Before(&shared.Since) {
			shared.Since = c.Since
		}
	}
	slices.SortStableFunc(groups, func(a, b workv1alpha2.SharedCause) int { return cmp.Compare(len(b.Clusters), len(a.Clusters)) })
	return groups
}
