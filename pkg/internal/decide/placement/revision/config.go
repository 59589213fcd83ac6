package revision

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// IsConfig is true for the kinds whose data pods read when they start.
func IsConfig(ref model.Ref) bool {
	return ref.GroupKind.Group == "" && (ref.GroupKind.Kind == "ConfigMap" || ref.GroupKind.Kind == "Secret")
}

func (c *Content) config() []Object {
	return slices.DeleteFunc(slices.Clone(c.Dependencies), func(o Object) bool { return !IsConfig(o.Ref()) })
}

// ConfigVariant is the same for all clusters that have the same ConfigDigest for the same reasons.
func (c *Content) ConfigVariant(cluster *clusterv1alpha1.Cluster) string {
	var variant strings.Builder
	for _, o := range c.config() {
		variant.WriteString(override.Variant(o.Overrides, cluster))
	}
	return variant.String()
}

// ConfigDigest stands for the data that the ConfigMaps and Secrets have in a cluster, or with nil before overrides. Their
// labels and annotations are left out, since pods do not see those.
func (c *Content) ConfigDigest(cluster *clusterv1alpha1.Cluster, key render.HashKey) string {
	var text strings.Builder
	for _, o := range c.config() {
		object := o.Template
		if cluster != nil && len(o.Overrides) > 0 {
			object = object.DeepCopy()
			kind := model.Kind{GVK: object.GroupVersionKind(), Versions: []string{"v1"}}
			_, _ = override.Apply(object, policy.TemplateOf(object, kind), o.Overrides, cluster) // the dependency's own rendering tells of a failure
		}
		data, _ := json.Marshal([]any{object.Object["data"], object.Object["binaryData"]}) // they were decoded from JSON
		fmt.Fprintln(&text, o.Ref(), string(data))
	}
	return key.Sum(text.String())
}
