package cli

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

func TestAHubWithoutTheDirectVersionDoesNotPassForStandalone(t *testing.T) {
	hub := apiserver.New(apiserver.Options{Name: "hub", Clock: clock.RealClock{}, TidewayAPI: true})
	crds := hub.Connect("test", nil).Dynamic().Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	const oneVersion = `{"spec": {"versions": [{"name": "v1alpha1", "served": true, "storage": true}]}}`
	if _, err := crds.Patch(t.Context(), "clusters.cluster.karmada.io", types.MergePatchType, []byte(oneVersion), metav1.PatchOptions{}); err != nil {
		t.Fatal(err)
	}
	for _, document := range []string{
		"{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: web}, spec: {replicas: 2}}",
		"{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: east}, spec: {syncMode: Push}}",
	} {
		if _, err := hub.Writer("test").Create(build.Object(document)); err != nil {
			t.Fatal(err)
		}
	}
	flags := serveForbidding(t, hub, nil)
	refuses(t, "older than this tidectl", append([]string{"why", "deployment/web"}, flags...)...)
	prints(t, `*"name": "east"*`, append([]string{"status", "-o", "json"}, flags...)...)
}
