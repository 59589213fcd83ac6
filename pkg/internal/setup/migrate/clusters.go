package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	connections "github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// member is a cluster as the hub has it.
type member struct {
	cluster *clusterv1alpha1.Cluster
	// client is nil if the member cannot be reached.
	client dynamic.Interface
}

// secretOf names the credentials of a Cluster.
func secretOf(it *item) *model.Ref {
	ref, found, _ := unstructured.NestedStringMap(it.source.Object, "spec", "secretRef")
	if !found || !it.is(clusterKind) {
		return nil
	}
	return new(model.NewRef("v1", "Secret", ref["namespace"], ref["name"]))
}

// portableCluster drops the taints that say how Karmada last found the member. The hub will see for itself.
func portableCluster(object *unstructured.Unstructured) {
	spec, _ := object.Object["spec"].(map[string]any)
	delete(spec, "impersonatorSecretRef")
	if zone, _ := spec["zone"].(string); zone != "" && spec["zones"] == nil {
		spec["zones"] = []any{zone}
		delete(spec, "zone")
	}
	taints, _ := spec["taints"].([]any)
	taints = slices.DeleteFunc(taints, func(item any) bool {
		taint, _ := item.(map[string]any)
		return taint["key"] == clusterv1alpha1.TaintNotReady || taint["key"] == clusterv1alpha1.TaintUnreachable
	})
	if delete(spec, "taints"); len(taints) > 0 {
		spec["taints"] = taints
	}
}

// withoutAccess leaves, of a Cluster, what policies go by. A member that has joined the hub already keeps its own way in.
func withoutAccess(object *unstructured.Unstructured) *unstructured.Unstructured {
	if object.GroupVersionKind().GroupKind().String() == clusterKind {
		object = object.DeepCopy()
		for _, key := range []string{"syncMode", "apiEndpoint", "secretRef", "insecureSkipTLSVerification", "proxyURL", "proxyHeader", "resourceModels"} {
			unstructured.RemoveNestedField(object.Object, "spec", key)
		}
	}
	return object
}

// markAsSystem lets tidectl join and unjoin treat a member's Secret as theirs, and hides it from every policy.
func markAsSystem(secret *unstructured.Unstructured) {
	secret.SetLabels(labels.Merge(secret.GetLabels(), map[string]string{systemLabel: "true", policyv1alpha1.ClaimedByLabel: "tideway"}))
}

// fleetHas says whether a Secret is that of a member which the hub had before this run.
func (m *migration) fleetHas(secret *item) bool {
	return slices.ContainsFunc(m.fleet, func(cluster clusterv1alpha1.Cluster) bool {
		ref := cluster.Spec.SecretRef
		return ref != nil && ref.Namespace == secret.ref.Namespace && ref.Name == secret.ref.Name
	})
}

// checkClusters refuses, before anything is written, a fleet whose names mean something else on the hub.
func (m *migration) checkClusters(ctx context.Context) error {
	var list clusterv1alpha1.ClusterList
	if err := m.hub.List(ctx, &list); err != nil {
		return fmt.Errorf("listing the hub's clusters: %w", err)
	}
	m.fleet = list.Items
	for name := range m.Members {
		if !slices.ContainsFunc(m.items, func(it *item) bool { return it.stage == stageClusters && it.ref.Name == name }) {
			return fmt.Errorf("--cluster-kubeconfig names %q, which is none of Karmada's clusters", name)
		}
	}
	for _, it := range m.items {
		if it.stage != stageClusters {
			continue
		}
		id, _, _ := unstructured.NestedString(it.source.Object, "spec", "id")
		for _, have := range m.fleet {
			switch {
			case have.Name == it.ref.Name && have.DeletionTimestamp != nil:
				return fmt.Errorf("%s is still leaving the hub; try again when 'kubectl get clusters' no longer lists it", have.Name)
			case id == "" || have.Spec.ID == "":
			case have.Name == it.ref.Name && have.Spec.ID != id:
				return fmt.Errorf("the name %s belongs to another cluster on the hub; unjoin that one", have.Name)
			case have.Name != it.ref.Name && have.Spec.ID == id:
				return fmt.Errorf("the cluster that Karmada calls %s is a member of the hub under the name %s; unjoin it there", it.ref.Name, have.Name)
			}
		}
	}
	return nil
}

func (m *migration) connectMembers(ctx context.Context) error {
	for _, it := range m.items {
		if it.stage != stageClusters || it.hub == nil {
			continue
		}
		cluster, err := typed[clusterv1alpha1.Cluster](it.hub)
		if err != nil {
			return err
		}
		m.members[cluster.Name] = &member{cluster: cluster}
		if cluster.Spec.SyncMode == clusterv1alpha1.SyncModePull && it.hub.GetAnnotations()[render.MigratedAnnotation] != "" && !cluster.Ready() {
			m.report.note("the agent of "+it.String(), "karmada-agent cannot serve a Tideway hub; delete it, and run tidectl register in the member")
		}
	}
	return m.each(ctx, func(it *item) bool { return it.stage == stageClusters && it.hub != nil }, func(ctx context.Context, it *item) (err error) {
		found := m.members[it.ref.Name]
		if found.client, err = m.reach(ctx, found.cluster); err != nil && ctx.Err() == nil {
			m.report.problem(it.String(), fmt.Sprintf("cannot reach it from here; wait for it, or pass --cluster-kubeconfig %s=FILE: %v", it.ref.Name, err))
		}
		return ctx.Err()
	})
}

// reach returns a client for a member that has proved to be the one that its Cluster names.
func (m *migration) reach(ctx context.Context, cluster *clusterv1alpha1.Cluster) (objects dynamic.Interface, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if config := m.Members[cluster.Name]; config != nil {
		var given server
		given, err = dial(ctx, config)
		objects = given.dynamic
	} else {
		objects, err = m.connectAsHub(ctx, cluster)
	}
	if err != nil {
		return nil, err
	}
	system, err := objects.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return nil, err
	} else if cluster.Spec.ID != "" && cluster.Spec.ID != string(system.GetUID()) {
		return nil, errors.New("its address leads to another cluster")
	}
	return objects, nil
}

func (m *migration) connectAsHub(ctx context.Context, cluster *clusterv1alpha1.Cluster) (dynamic.Interface, error) {
	ref := cluster.Spec.SecretRef
	if ref == nil {
		return nil, errors.New("it has no spec.secretRef")
	}
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}
	err := m.hub.Get(ctx, key, &secret)
	if err != nil && m.DryRun {
		err = m.karmada.Get(ctx, key, &secret)
	}
	if err != nil {
		return nil, err
	}
	if !m.DryRun && len(secret.OwnerReferences) == 0 && secret.Annotations[render.MigratedAnnotation] != "" && secret.Name == cluster.Name {
		// So that it goes with the Cluster.
		secret.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(cluster, clusterv1alpha1.GroupVersion.WithKind("Cluster"))}
		if err := m.hub.Update(ctx, &secret); err != nil {
			return nil, err
		}
	}
	access, err := connections.NewAccess(cluster.Spec, secret.Data)
	if err != nil {
		return nil, err
	}
	connection, err := connections.Connect(access)
	if err != nil {
		return nil, err
	}
	return connection.Dynamic, nil
}
