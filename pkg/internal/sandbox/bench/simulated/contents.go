package simulated

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

const (
	emptyNodes  = 3
	podsPerNode = 100
	// readyFields are those that declareReady sets.
	readyFields = `{"f:status":{"f:availableReplicas":{},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updatedReplicas":{}}}`
)

// populate gives a new member its namespaces, its pods with the nodes that they need, and some empty nodes.
func (m *Member) populate(pods int) {
	kinds := m.catalog.kinds
	system := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem}}
	m.save(kinds[namespacesPath], nil, system)
	m.save(kinds[namespacesPath], nil, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault}})
	m.ID = system.UID

	nodeName := func(i int) string { return fmt.Sprint("node", i+1) }
	room := corev1.ResourceList{"cpu": resource.MustParse("64"), "memory": resource.MustParse("256Gi"), "pods": resource.MustParse("1000")}
	ready := []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	for i := range emptyNodes + (pods+podsPerNode-1)/podsPerNode {
		m.save(kinds[nodesPath], nil, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: nodeName(i)},
			Status:     corev1.NodeStatus{Capacity: room, Allocatable: room, Conditions: ready},
		})
	}

	// The pods share what they have in common, to save memory.
	labels := map[string]string{"app": "other"}
	requests := corev1.ResourceList{"cpu": resource.MustParse("100m"), "memory": resource.MustParse("128Mi")}
	containers := []corev1.Container{{Name: "other", Image: "example.com/other:1", Resources: corev1.ResourceRequirements{Requests: requests}}}
	running := corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	for i := range pods {
		m.save(kinds[podsPath], nil, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: fmt.Sprint("other-", i), Labels: labels},
			Spec:       corev1.PodSpec{NodeName: nodeName(i / podsPerNode), Containers: containers},
			Status:     running,
		})
	}
}

// declareReady writes the status that a Deployment controller would in the end, as a change of its own.
func (m *Member) declareReady(k *kind, written *appsv1.Deployment) {
	ready, count := *written, ptr.Deref(written.Spec.Replicas, 1)
	ready.Status = appsv1.DeploymentStatus{
		ObservedGeneration: written.Generation, Replicas: count, UpdatedReplicas: count, ReadyReplicas: count, AvailableReplicas: count,
	}
	if written.Status.ObservedGeneration == 0 {
		ready.ManagedFields = append(slices.Clone(written.ManagedFields), metav1.ManagedFieldsEntry{
			Manager: "kube-controller-manager", Operation: metav1.ManagedFieldsOperationUpdate, Subresource: "status",
			APIVersion: "apps/v1", FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(readyFields),
		})
	}
	m.commit(k, change{old: written, next: &ready})
}

// HasNamespace looks into the member without a request, and so without latency.
func (m *Member) HasNamespace(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.find(namespacesPath, cache.ObjectName{Name: name}) != nil
}

// HasReplicas says whether a Deployment's spec has a count. Like HasNamespace, it makes no request.
func (m *Member) HasReplicas(name cache.ObjectName, count int32) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	deployment, found := m.find(deploymentsPath, name).(*appsv1.Deployment)
	return found && ptr.Deref(deployment.Spec.Replicas, 1) == count
}
