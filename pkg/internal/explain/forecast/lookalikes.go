package forecast

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

var (
	planKind          = scalingv1alpha1.GroupVersion.WithKind(scalingv1alpha1.ScalingPlanKind)
	clusterPlanKind   = scalingv1alpha1.GroupVersion.WithKind(scalingv1alpha1.ClusterScalingPlanKind)
	pinKind           = scalingv1alpha1.GroupVersion.WithKind(scalingv1alpha1.ScalingPinKind)
	freezeKind        = scalingv1alpha1.GroupVersion.WithKind(scalingv1alpha1.ScalingFreezeKind)
	clusterFreezeKind = scalingv1alpha1.GroupVersion.WithKind(scalingv1alpha1.ClusterScalingFreezeKind)
	calendarKind      = scalingv1alpha1.GroupVersion.WithKind(scalingv1alpha1.CalendarKind)
	cronKind          = autoscalingv1alpha1.GroupVersion.WithKind("CronFederatedHPA")
	cronHPAKind       = extensionsv1.GroupVersion.WithKind(extensionsv1.CronHPAKind)
	clusterKind       = clusterv1alpha1.GroupVersion.WithKind("Cluster")

	// sourceKinds are those that change counts.
	sourceKinds = []schema.GroupVersionKind{
		planKind, clusterPlanKind, pinKind, freezeKind, clusterFreezeKind, calendarKind, cronKind, cronHPAKind,
		autoscalingv1alpha1.GroupVersion.WithKind(autoscalingv1alpha1.FederatedHPAKind), autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler"),
	}

	knownKinds = sync.OnceValue(scheme.New)
)

// checkKind finds what would be taken for a workload that nothing applies to, and is too far from a known kind for manifests.Each to
// call it misspelt. It fails for a kind that one of Tideway's groups lacks, and has a note for another project's that may change a count.
func checkKind(object *unstructured.Unstructured) (note string, err error) {
	gvk := object.GroupVersionKind()
	if knownKinds().Recognizes(scheme.Direct(gvk)) {
		return "", nil
	}
	var hint string
	if i := slices.IndexFunc(sourceKinds, func(source schema.GroupVersionKind) bool { return strings.EqualFold(gvk.Kind, source.Kind) }); i >= 0 {
		hint = fmt.Sprintf("; you may mean to write apiVersion: %s and kind: %s", sourceKinds[i].GroupVersion(), sourceKinds[i].Kind)
	}
	if gvk.Group == cronKind.Group || gvk.Group == planKind.Group || hint != "" && strings.Contains(strings.ToLower(gvk.Group), "tideway") {
		return "", fmt.Errorf("%s has no kind %s%s", object.GetAPIVersion(), gvk.Kind, hint)
	}
	spec, _ := object.Object["spec"].(map[string]any)
	if hint != "" || spec["scaleTargetRef"] != nil || spec["windows"] != nil && spec["targets"] != nil {
		note = fmt.Sprintf("%s %s of %s is not a kind that Tideway follows, so it changes no count here%s", gvk.Kind, object.GetName(), object.GetAPIVersion(), hint)
	}
	return note, nil
}
