package hub

import (
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// mostSharedStrings has room for the names of the clusters and the namespaces. When it is reached, sharing begins anew.
const mostSharedStrings = 16384

// compactor leaves a binding equal, and in far fewer pieces of memory. Bindings are the largest part of a hub's caches, and
// every garbage collection visits each piece. The zero value is ready, and compactBinding is safe for concurrent use.
type compactor struct {
	mu      sync.Mutex
	strings map[string]string
}

func (c *compactor) compactBinding(b *workv1alpha2.ResourceBinding) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b.Labels, b.Annotations = c.withSharedKeys(b.Labels), c.withSharedKeys(b.Annotations)
	c.share(&b.Kind, &b.APIVersion, &b.Namespace, &b.Spec.Resource.APIVersion, &b.Spec.Resource.Kind, &b.Spec.Resource.Namespace)
	b.Spec.Clusters = slices.Clone(b.Spec.Clusters) // decoding has left spare capacity
	for i := range b.Spec.Clusters {
		c.share(&b.Spec.Clusters[i].Name)
	}
	if b.Spec.Placement != nil && b.Spec.Placement.ClusterAffinity != nil {
		c.shareAll(&b.Spec.Placement.ClusterAffinity.ClusterNames)
	}
	c.shareConditions(b.Status.Conditions)
	b.Status.AggregatedStatus = c.compactItems(b.Status.AggregatedStatus)
}

// compactItems puts all the members' statuses in one piece.
func (c *compactor) compactItems(items []workv1alpha2.AggregatedStatusItem) []workv1alpha2.AggregatedStatusItem {
	items = slices.Clone(items)
	var size int
	for _, item := range items {
		if item.Status != nil {
			size += len(item.Status.Raw)
		}
	}
	text, statuses := make([]byte, 0, size), make([]runtime.RawExtension, len(items))
	for i := range items {
		item := &items[i]
		c.share(&item.ClusterName, (*string)(&item.Health))
		if item.Status != nil && len(item.Status.Raw) > 0 {
			start := len(text)
			text = append(text, item.Status.Raw...)
			statuses[i].Raw = slices.Clip(text[start:])
			item.Status = &statuses[i]
		}
	}
	return items
}

func (c *compactor) shareConditions(conditions []metav1.Condition) {
	for i := range conditions {
		condition := &conditions[i]
		c.share(&condition.Type, (*string)(&condition.Status), &condition.Reason, &condition.Message)
	}
}

func (c *compactor) withSharedKeys(m map[string]string) map[string]string {
	if len(m) == 0 {
		return m
	}
	shared := make(map[string]string, len(m))
	for key, value := range m {
		c.share(&key)
		shared[key] = value
	}
	return shared
}

func (c *compactor) shareAll(texts *[]string) {
	*texts = slices.Clone(*texts)
	for i := range *texts {
		c.share(&(*texts)[i])
	}
}

// share replaces each string by an equal one that is in use already.
func (c *compactor) share(texts ...*string) {
	for _, text := range texts {
		if known, found := c.strings[*text]; found {
			*text = known
			continue
		}
		if c.strings == nil || len(c.strings) == mostSharedStrings {
			c.strings = map[string]string{}
		}
		c.strings[*text] = *text
	}
}
