package binding

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/bindings"
)

// Our own state on a binding.
const (
	// sharesAnnotation is spec.clusters in short, for kubectl's table.
	sharesAnnotation = "tideway.io/shares"
	// contentAnnotation is the hash of the template's content, so that an edit gives the binding a new generation.
	contentAnnotation = "tideway.io/template-hash"
)

func finalizerOf(b *bindings.Binding) string {
	if b.Namespace == "" {
		return workv1alpha2.ClusterResourceBindingFinalizer
	}
	return workv1alpha2.ResourceBindingFinalizer
}

func hasFinalizer(b *bindings.Binding) bool {
	return controllerutil.ContainsFinalizer(b, finalizerOf(b))
}

func idLabelOf(b *bindings.Binding) string {
	if b.Namespace == "" {
		return workv1alpha2.ClusterResourceBindingIDLabel
	}
	return workv1alpha2.ResourceBindingIDLabel
}

func annotate(b *bindings.Binding, key, value string) {
	if value == "" {
		delete(b.Annotations, key)
	} else {
		metav1.SetMetaDataAnnotation(&b.ObjectMeta, key, value)
	}
}

// holders are all the clusters that may have a copy.
func holders(b *bindings.Binding) sets.Set[string] {
	names := sets.New(bindings.Departing(b)...)
	for _, target := range b.Spec.Clusters {
		names.Insert(target.Name)
	}
	return names
}

// setClusters changes a binding's clusters, and in the same stroke records every other that may still have a copy.
func (p *pass) setClusters(b *bindings.Binding, clusters []workv1alpha2.TargetCluster, counted bool) {
	leaving := holders(b)
	if p.previous != nil {
		// It knows of clusters that someone else has taken out of the binding, or that were an earlier binding's.
		leaving = leaving.Union(sets.KeySet(p.previous.Targets))
	}
	var shares []string
	for _, target := range clusters {
		leaving.Delete(target.Name)
		if counted {
			shares = append(shares, fmt.Sprintf("%s=%d", target.Name, target.Replicas))
		} else {
			shares = append(shares, target.Name)
		}
	}
	b.Spec.Clusters = clusters
	annotate(b, sharesAnnotation, strings.Join(shares, ","))
	annotate(b, bindings.DepartingAnnotation, strings.Join(slices.DeleteFunc(sets.List(leaving), func(name string) bool { return !p.awaits(name) }), ","))
}

// members returns a binding's clusters, less those that are leaving the fleet.
func (p *pass) members(b *bindings.Binding) []workv1alpha2.TargetCluster {
	return slices.DeleteFunc(slices.Clone(b.Spec.Clusters), func(target workv1alpha2.TargetCluster) bool { return !p.fleet.isMember(target.Name) })
}

func appliedPlacement(b *bindings.Binding) *policyv1alpha1.Placement {
	var applied *policyv1alpha1.Placement
	if json.Unmarshal([]byte(b.Annotations[workv1alpha2.AppliedPlacementAnnotation]), &applied) != nil {
		return nil
	}
	return applied
}

// save stores b, if it differs from the binding that was read, and says whether it did.
func (p *pass) save(ctx context.Context, b *bindings.Binding) (written bool, err error) {
	switch {
	case p.binding == nil:
		err = p.client.Create(ctx, bindings.Object(b))
	case equality.Semantic.DeepEqual(p.binding.Spec, b.Spec) && equality.Semantic.DeepEqual(p.binding.ObjectMeta, b.ObjectMeta):
		return false, nil
	default:
		err = p.client.Update(ctx, bindings.Object(b))
	}
	if err != nil {
		return false, fmt.Errorf("writing binding %s: %w", b.Name, err)
	}
	return true, nil
}
