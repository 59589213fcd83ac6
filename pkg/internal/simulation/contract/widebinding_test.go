package contract

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
)

func TestABindingForAThousandClustersIsStoredWithoutManagedFields(t *testing.T) {
	onBoth(t, func(c *cluster) {
		b := &bindings.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "migrate-job"}}
		b.Spec.Resource = workv1alpha2.ObjectReference{APIVersion: "batch/v1", Kind: "Job", Name: "migrate"}
		c.check(c.controller.Create(c.Context(), b))

		const run = `{"completionTime":"2027-01-01T12:00:00Z","conditions":[{"status":"True","type":"Complete"}],"startTime":"2027-01-01T11:00:00Z"}`
		var names []string
		var items []workv1alpha2.AggregatedStatusItem
		for i := range 1000 {
			name := fmt.Sprintf("c%047d", i)
			names = append(names, name)
			b.Spec.Clusters = append(b.Spec.Clusters, workv1alpha2.TargetCluster{Name: name, Replicas: 1})
			items = append(items, workv1alpha2.AggregatedStatusItem{ClusterName: name, Applied: true, Status: &runtime.RawExtension{Raw: []byte(run)}})
		}
		b.Spec.Placement = &policyv1alpha1.Placement{ClusterAffinity: &policyv1alpha1.ClusterAffinity{ClusterNames: names}}
		b.Annotations = map[string]string{bindings.RecordAnnotation: bindings.Record{Sent: names, PartsDone: names}.String()}
		c.check(bindingclient.Update(c.Context(), c.controller, b))
		omitted := &workv1alpha2.OmittedClusters{Clusters: 900, Applied: 899}
		b.Status.AggregatedStatus, b.Status.Omitted = items, omitted
		c.check(bindingclient.UpdateStatus(c.Context(), c.controller, b))

		record, err := bindings.ReadRecord(b)
		c.check(err)
		c.equal("the record's clusters", record.Sent, names)
		c.equal("the sum", b.Status.Omitted, omitted)
		c.equal("the clusters, items and managers", []int{len(b.Spec.Clusters), len(b.Status.AggregatedStatus), len(b.ManagedFields)}, []int{1000, 1000, 0})
	})
}

func TestADependencyOfThousandsOfWideWorkloadsIsStoredWithItsMasks(t *testing.T) {
	const workloads = 2500
	var names []string
	for i := range 1000 {
		names = append(names, fmt.Sprintf("c%047d", i))
	}
	// Each workload avoids one cluster, so that neighbours have different masks.
	clustersOf := func(workload int) []string {
		avoided := workload % len(names)
		return slices.Delete(slices.Clone(names), avoided, avoided+1)
	}
	nameOf := func(workload int) string { return fmt.Sprintf("application-%d-deployment", workload) }

	labels := map[string]string{}
	var whole []workv1alpha2.BindingSnapshot
	for i := range workloads {
		labels[fmt.Sprintf("%s%010d", workv1alpha2.DependedByLabelPrefix, i)] = string(uuid.NewUUID())
		whole = append(whole, bindings.Requirement("shop", nameOf(i), clustersOf(i)))
	}
	folded := bindings.FoldIfLong(whole)

	onBoth(t, func(c *cluster) {
		b := &bindings.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "settings-configmap"}}
		b.Spec.Resource = workv1alpha2.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Name: "settings"}
		c.check(c.controller.Create(c.Context(), b))
		b.Labels, b.Spec.RequiredBy = labels, folded
		b.Annotations = map[string]string{bindings.RecordAnnotation: bindings.Record{Sent: names}.String()}
		c.check(bindingclient.Update(c.Context(), c.controller, b.DeepCopy()))

		stored, err := bindingclient.Get(c.Context(), c.controller, b.Namespace, b.Name)
		c.check(err)
		parents := bindings.ParentsIn(stored.Spec.RequiredBy)
		for _, workload := range []int{0, 1, workloads - 1} {
			c.equal("the clusters of "+nameOf(workload), parents.Clusters(nameOf(workload)), clustersOf(workload))
		}
	})
}
