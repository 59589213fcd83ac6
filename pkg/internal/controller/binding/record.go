package binding

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
)

// sharesAnnotation on a binding is spec.clusters in short, for kubectl's table.
const sharesAnnotation = "tideway.io/shares"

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

// dropClusters takes some out of everything that makes them present.
func (p *pass) dropClusters(b *bindings.Binding, gone func(cluster string) bool) {
	isGone := func(target workv1alpha2.TargetCluster) bool { return gone(target.Name) }
	b.Spec.Clusters = slices.DeleteFunc(b.Spec.Clusters, isGone)
	b.Spec.GracefulEvictionTasks = slices.DeleteFunc(b.Spec.GracefulEvictionTasks, func(task failover.Task) bool { return gone(task.FromCluster) })
	for i := range b.Spec.RequiredBy {
		b.Spec.RequiredBy[i].Clusters = slices.DeleteFunc(b.Spec.RequiredBy[i].Clusters, isGone)
	}
	maps.DeleteFunc(p.record.Displaced, func(cluster string, _ *bindings.Displacement) bool { return gone(cluster) })
	if p.record.Move != nil {
		maps.DeleteFunc(p.record.Move.Counts, func(cluster string, _ int32) bool { return gone(cluster) })
	}
}

func (p *pass) noteShares(b *bindings.Binding) {
	var shares []string
	for _, target := range b.Spec.Clusters {
		if p.size.Replicas != nil || b.Spec.Replicas > 0 {
			shares = append(shares, fmt.Sprintf("%s=%d", target.Name, target.Replicas))
		} else {
			shares = append(shares, target.Name)
		}
	}
	if b.Spec.Placement == nil {
		shares = sets.List(bindings.Present(b, p.record))
	}
	annotate(b, sharesAnnotation, strings.Join(shares, ","))
}

func noteAppliedPlacement(b *bindings.Binding) {
	applied, _ := json.Marshal(b.Spec.Placement) // it was decoded from JSON
	annotate(b, workv1alpha2.AppliedPlacementAnnotation, string(applied))
}

func appliedPlacement(b *bindings.Binding) *policyv1alpha1.Placement {
	var applied *policyv1alpha1.Placement
	if json.Unmarshal([]byte(b.Annotations[workv1alpha2.AppliedPlacementAnnotation]), &applied) != nil {
		return nil
	}
	return applied
}

// save stores b with the record, if it differs from the binding that was read, and says whether it did.
func (p *pass) save(ctx context.Context, b *bindings.Binding) (written bool, err error) {
	annotate(b, bindings.RecordAnnotation, p.record.String())
	switch {
	case p.binding == nil:
		err = p.client.Create(ctx, bindings.Object(b))
	case equality.Semantic.DeepEqual(p.binding.Spec, b.Spec) && equality.Semantic.DeepEqual(p.binding.ObjectMeta, b.ObjectMeta):
		return false, nil
	default:
		err = bindingclient.Update(ctx, p.client, b)
	}
	if err != nil {
		return false, fmt.Errorf("writing binding %s: %w", b.Name, err)
	}
	return true, nil
}
