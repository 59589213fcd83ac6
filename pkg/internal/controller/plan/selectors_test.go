package plan

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestOnlyWhatAPlanReadsOfAClusterRevisitsIt(t *testing.T) {
	selectors := newClusterSelectors()
	for namespace, window := range map[string]string{
		"fleet": "{name: night}",
		"edge":  "{name: night, perCluster: {labelSelector: {matchLabels: {tier: edge}}}}",
		"all":   "{name: night, perCluster: {}}",
		"gone":  "{name: night, perCluster: {}}",
	} {
		selectors.set(client.ObjectKey{Namespace: namespace, Name: "plan"}, new(build.YAML[windows.Plan]("{spec: {windows: ["+window+"]}}")))
	}
	selectors.set(client.ObjectKey{Namespace: "gone", Name: "plan"}, nil)

	for metadata, want := range map[string][]string{
		"labels: {owner: someone}":      nil,
		"annotations: {owner: someone}": nil,
		"labels: {tier: edge}":          {"edge"},
		"annotations: {" + scalingv1alpha1.TimeZoneAnnotation + ": Asia/Tokyo}": {"all", "edge"},
	} {
		before := build.YAML[clusterv1alpha1.Cluster]("{metadata: {name: east}}")
		after := build.YAML[clusterv1alpha1.Cluster]("{metadata: {name: east, " + metadata + "}}")
		if diff := cmp.Diff(want, selectors.namespacesAffectedBy(&before, &after), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", metadata, diff)
		}
	}
}
