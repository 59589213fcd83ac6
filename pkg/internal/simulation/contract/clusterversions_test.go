package contract

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

func (c *cluster) clustersIn(version schema.GroupVersion) dynamic.ResourceInterface {
	return c.dynamic.Resource(version.WithResource("clusters"))
}

// applyCluster is a user's server-side apply of the test's Cluster. The fields are in YAML's flow style.
func (c *cluster) applyCluster(version schema.GroupVersion, fields string) (object, error) {
	manifest := parse(`{apiVersion: %s, kind: Cluster, metadata: {name: %s}, %s}`, version, c.namespace, fields)
	applied, err := c.clustersIn(version).Apply(c.Context(), c.namespace, manifest.Unstructured, metav1.ApplyOptions{FieldManager: "user"})
	return object{applied}, err
}

func TestBothVersionsOfAClusterAreOneObject(t *testing.T) {
	onBoth(t, func(c *cluster) {
		applied, err := c.applyCluster(clusterv1alpha1.GroupVersion, `spec: {syncMode: Pull, region: north}`)
		c.check(err)

		var member clusterv1alpha1.Cluster
		kind, err := c.controller.GroupVersionKindFor(&member)
		c.check(err)
		c.equal("the kind that our clients ask for", kind, scheme.DirectCluster)
		c.check(c.controller.Get(c.Context(), client.ObjectKey{Name: c.namespace}, &member))
		c.equal("the UID", member.UID, applied.GetUID())
		member.Status.KubernetesVersion = "v1.34.0"
		c.check(c.controller.Status().Update(c.Context(), &member))

		public := c.must(c.clustersIn(clusterv1alpha1.GroupVersion).Get(c.Context(), c.namespace, metav1.GetOptions{}))
		direct := c.must(c.clustersIn(clusterv1alpha1.DirectGroupVersion).Get(c.Context(), c.namespace, metav1.GetOptions{}))
		c.equal("the versions", []string{public.GetAPIVersion(), direct.GetAPIVersion()}, []string{"cluster.karmada.io/v1alpha1", "cluster.karmada.io/tideway"})
		c.equal("the status", public.at("status.kubernetesVersion"), "v1.34.0")
		c.equal("all else", direct.with("apiVersion", public.GetAPIVersion()).Object, public.Object)

		preferred, err := templates.DiscoverKind(c.Context(), c.typed.Discovery().RESTClient(), kind.GroupKind())
		c.check(err)
		c.equal("the preferred version", preferred.GVK, scheme.PublicCluster)
	})
}

func TestAnApplyOfAClusterKnowsWhatOurProgramsOwn(t *testing.T) {
	onBoth(t, func(c *cluster) {
		_, err := c.applyCluster(clusterv1alpha1.GroupVersion, `spec: {syncMode: Pull, region: north}`)
		c.check(err)
		var member clusterv1alpha1.Cluster
		c.check(c.controller.Get(c.Context(), client.ObjectKey{Name: c.namespace}, &member))
		member.Spec.Provider = "ours"
		c.check(c.controller.Update(c.Context(), &member))
		member.Status.KubernetesVersion = "v1.34.0"
		c.check(c.controller.Status().Update(c.Context(), &member))

		_, err = c.applyCluster(clusterv1alpha1.GroupVersion, `spec: {syncMode: Pull, provider: theirs}`)
		c.refused("an apply of a field that we have set", err, metav1.StatusReasonConflict)
		applied, err := c.applyCluster(clusterv1alpha1.GroupVersion, `spec: {syncMode: Pull}, status: {}`)
		c.check(err)
		c.equal("the spec without the user's region", applied.at("spec"), map[string]any{"syncMode": "Pull", "provider": "ours"})
		c.equal("the status", applied.at("status.kubernetesVersion"), "v1.34.0")
	})
}
