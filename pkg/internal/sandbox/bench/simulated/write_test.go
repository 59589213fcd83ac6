package simulated

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	appsapply "k8s.io/client-go/applyconfigurations/apps/v1"
	"k8s.io/client-go/tools/cache"
)

func applyShop(t *testing.T, f *fixture, namespace, manager string, replicas int32) error {
	shop := appsapply.Deployment("shop", namespace).WithSpec(appsapply.DeploymentSpec().WithReplicas(replicas))
	_, err := f.AppsV1().Deployments(namespace).Apply(t.Context(), shop, metav1.ApplyOptions{FieldManager: manager})
	return err
}

func TestADeploymentTurnsReadyAfterEachWrite(t *testing.T) {
	inBothFormats(t, 0, func(t *testing.T, f *fixture) {
		deployments := f.AppsV1().Deployments("default")
		wantReady := func(replicas int32, generation int64) {
			t.Helper()
			shop, err := deployments.Get(t.Context(), "shop", metav1.GetOptions{})
			check(t, err)
			if shop.Status.ReadyReplicas != replicas || shop.Generation != generation || shop.Status.ObservedGeneration != generation {
				t.Errorf("got %v, want %d ready in generation %d", shop, replicas, generation)
			}
			name := cache.MetaObjectToName(shop)
			if !f.HasReplicas(name, replicas) || f.HasReplicas(name, replicas+1) {
				t.Errorf("HasReplicas does not show %d", replicas)
			}
		}
		check(t, applyShop(t, f, "default", "hub", 2))
		wantReady(2, 1)
		_, err := deployments.Patch(t.Context(), "shop", types.MergePatchType, []byte(`{"spec":{"replicas":3}}`), metav1.PatchOptions{})
		check(t, err)
		wantReady(3, 2)
		_, err = deployments.Patch(t.Context(), "shop", types.StrategicMergePatchType, []byte(`{"spec":{"replicas":4}}`), metav1.PatchOptions{})
		check(t, err)
		wantReady(4, 3)
	})
}

func TestWritesAreRefusedAsInKubernetes(t *testing.T) {
	f := start(t, 0, runtime.ContentTypeProtobuf)
	check(t, applyShop(t, f, "default", "hub", 2))
	if err := applyShop(t, f, "default", "another", 3); !apierrors.IsConflict(err) {
		t.Errorf("applying another manager's field: got %v, want a conflict", err)
	}
	if err := applyShop(t, f, "absent", "hub", 2); !apierrors.IsNotFound(err) {
		t.Errorf("applying in a missing namespace: got %v, want not found", err)
	}
	stale := []byte(`{"metadata":{"resourceVersion":"1"},"spec":{"replicas":3}}`)
	if _, err := f.AppsV1().Deployments("default").Patch(t.Context(), "shop", types.MergePatchType, stale, metav1.PatchOptions{}); !apierrors.IsConflict(err) {
		t.Errorf("patching an old version: got %v, want a conflict", err)
	}
	if !f.HasReplicas(cache.NewObjectName("default", "shop"), 2) {
		t.Error("a refused write has changed the count")
	}
}
