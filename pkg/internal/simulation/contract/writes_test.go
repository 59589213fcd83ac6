package contract

import (
	"fmt"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// forScalables runs a test with a built-in and with a custom object, which exists.
func forScalables(t *testing.T, test func(c *cluster, o object)) {
	t.Parallel()
	for name, o := range scalables() {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(c *cluster) { test(c, c.must(c.create(o))) })
		})
	}
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	for _, o := range []object{
		deployment(`{name: web, image: web, ports: [{containerPort: 80}], env: [{name: A, value: ""}], unknown: 1}`),
		workload("StatefulSet"),
		replicaTemplate(),
		parse(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: a},
			spec: {schedule: "0 8 * * *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}}`),
		parse(`{apiVersion: v1, kind: Secret, metadata: {name: a, labels: {}}, data: {key: YQ==}}`),
		parse(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`),
		parse(`{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: a},
			spec: {unknown: 1, resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}], placement: {replicaScheduling: {}}}}`),
		parse(`{apiVersion: autoscaling.karmada.io/v1alpha1, kind: CronFederatedHPA, metadata: {name: a},
			spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, rules: [{name: up, schedule: "0 8 * * *", targetReplicas: 2}]}}`),
	} {
		t.Run(o.GetKind(), func(t *testing.T) {
			agree(t, func(c *cluster) any {
				created := c.must(c.create(o)).comparable()
				delete(created["metadata"].(map[string]any), "managedFields")
				return created
			})
		})
	}
}

func TestAWriteThatChangesNothingMakesNoVersion(t *testing.T) {
	forScalables(t, func(c *cluster, o object) {
		version := o.GetResourceVersion()
		c.equal("after an update", c.must(c.update(o)).GetResourceVersion(), version)
		c.equal("after a patch", c.must(c.patch(o, `{"spec":{"replicas":1}}`)).GetResourceVersion(), version)
		c.equal("after removing a default", c.must(c.patch(o, `{"spec":{"replicas":null}}`)).GetResourceVersion(), version)
		// Through the scale subresource, a real server may rearrange the managedFields, which makes a version.
		c.must(c.patch(o, `{"spec":{"replicas":1}}`, "scale"))
		c.equal("the generation after a scale", c.must(c.get(o)).GetGeneration(), o.GetGeneration())
	})
}

func TestABuiltInKindDropsAZeroThatItOmits(t *testing.T) {
	onBoth(t, func(c *cluster) {
		o := c.must(c.create(deployment()))
		patched := c.must(c.patch(o, `{"status":{"readyReplicas":0}}`, "status"))
		c.equal("the version", patched.GetResourceVersion(), o.GetResourceVersion())
	})
}

func TestGeneration(t *testing.T) {
	forScalables(t, func(c *cluster, o object) {
		generation := o.GetGeneration()
		c.equal("at first", generation, int64(1))
		rises := func(what string, want bool, written object) {
			c.Helper()
			c.equal("whether it rises with "+what, written.GetGeneration() > generation, want)
			generation = written.GetGeneration()
		}
		rises("the spec", true, c.must(c.patch(o, `{"spec":{"replicas":2}}`)))
		rises("a label", false, c.must(c.patch(o, `{"metadata":{"labels":{"a":"b"}}}`)))
		rises("an annotation", o.GetKind() == "Deployment", c.must(c.patch(o, `{"metadata":{"annotations":{"a":"b"}}}`)))
		rises("a finalizer", false, c.must(c.patch(o, `{"metadata":{"finalizers":["test.io/hold"]}}`)))
		rises("the status", false, c.must(c.patch(o, `{"status":{"replicas":2}}`, "status")))
		c.must(c.patch(o, `{"spec":{"replicas":3}}`, "scale"))
		rises("a scale", true, c.must(c.get(o)))
		c.check(c.delete(o, metav1.DeleteOptions{}))
		rises("a deletion timestamp", true, c.must(c.get(o)))
	})
}

func TestTheStatusIsWrittenApartFromTheRest(t *testing.T) {
	forScalables(t, func(c *cluster, o object) {
		counts := func(o object) []any { return []any{o.at("spec.replicas"), o.at("status.replicas")} }
		both := `{"spec":{"replicas":%d},"status":{"replicas":%[1]d}}`
		c.equal("after a patch of the status", counts(c.must(c.patch(o, fmt.Sprintf(both, 2), "status"))), []any{int64(1), int64(2)})
		c.equal("after a patch of the object", counts(c.must(c.patch(o, fmt.Sprintf(both, 3)))), []any{int64(3), int64(2)})

		another := o.with("status.replicas", int64(4)).with("metadata", map[string]any{"name": "another"})
		c.equal("the status of a new object", c.must(c.create(another)).at("status.replicas"), nil)
	})
}

func TestAWriteToAnOldVersionOrAnotherObjectIsRefused(t *testing.T) {
	forScalables(t, func(c *cluster, old object) {
		current := c.must(c.patch(old, `{"spec":{"replicas":2}}`))
		lock := fmt.Sprintf(`{"metadata":{"resourceVersion":%q},"spec":{"replicas":3}}`, old.GetResourceVersion())
		c.refused("an update", errorOf(c.update(old)), metav1.StatusReasonConflict)
		c.refused("an update of the status", errorOf(c.update(old, "status")), metav1.StatusReasonConflict)
		for _, subresource := range [][]string{nil, {"status"}, {"scale"}} {
			c.refused(fmt.Sprint("a patch of ", subresource), errorOf(c.patch(old, lock, subresource...)), metav1.StatusReasonConflict)
		}
		c.refused("a delete", c.delete(old, *metav1.NewRVDeletionPrecondition(old.GetResourceVersion())), metav1.StatusReasonConflict)

		c.refused("an update of another UID", errorOf(c.update(current.with("metadata.uid", "other"))), metav1.StatusReasonConflict)
		c.refused("a patch of another UID", errorOf(c.patch(old, `{"metadata":{"uid":"other"}}`)), metav1.StatusReasonInvalid)
		c.refused("a delete of another UID", c.delete(old, *metav1.NewPreconditionDeleteOptions("other")), metav1.StatusReasonConflict)
		c.refused("a second create", errorOf(c.create(old.with("metadata", map[string]any{"name": "web"}))), metav1.StatusReasonAlreadyExists)
		c.check(c.delete(old, *metav1.NewPreconditionDeleteOptions(string(old.GetUID()))))
		c.refused("a patch of what is gone", errorOf(c.patch(old, `{}`)), metav1.StatusReasonNotFound)
	})
}

func TestOnlyABuiltInKindChecksTheUIDInAPatchOfTheStatus(t *testing.T) {
	forScalables(t, func(c *cluster, o object) {
		err := errorOf(c.patch(o, `{"metadata":{"uid":"other"},"status":{"replicas":2}}`, "status"))
		if o.GetKind() == "Deployment" {
			c.refused("the patch", err, metav1.StatusReasonInvalid)
		} else {
			c.check(err)
		}
	})
}

func TestAStatusPatchMissesALaterObjectOfTheSameName(t *testing.T) {
	forScalables(t, func(c *cluster, o object) {
		kind, status := model.Kind{Custom: o.GetKind() != "Deployment"}, []byte(`{"replicas":2}`)
		earlier := &metav1.ObjectMeta{UID: "earlier", ResourceVersion: "1"}
		c.equal("that the earlier object's patch fails", errorOf(c.patch(o, string(kind.StatusPatch(earlier, status)), "status")) != nil, true)
		c.check(errorOf(c.patch(o, string(kind.StatusPatch(o, status)), "status")))
	})
}

func TestOnlyABuiltInKindIsUpdatedWithoutAVersion(t *testing.T) {
	forScalables(t, func(c *cluster, o object) {
		err := errorOf(c.update(o.with("metadata.resourceVersion", "")))
		if o.GetKind() == "Deployment" {
			c.check(err)
		} else {
			c.refused("the update", err, metav1.StatusReasonInvalid)
		}
	})
}

func TestScale(t *testing.T) {
	forScalables(t, func(c *cluster, o object) {
		o = c.must(c.patch(o, `{"status":{"replicas":4}}`, "status"))
		scale := c.must(c.get(o, "scale"))
		c.equal("its spec", scale.at("spec"), map[string]any{"replicas": int64(1)})
		c.equal("its status", scale.at("status"), map[string]any{"replicas": int64(4), "selector": "app=web"})
		c.equal("its version", scale.GetResourceVersion(), o.GetResourceVersion())

		c.must(c.like(o).Update(c.Context(), scale.with("spec", map[string]any{}).Unstructured, metav1.UpdateOptions{}, "scale"))
		c.equal("the count after a scale with none", c.must(c.get(o)).at("spec.replicas"), int64(0))
		c.refused("a negative count", errorOf(c.patch(o, `{"spec":{"replicas":-1}}`, "scale")), metav1.StatusReasonInvalid)
	})
}

func TestASelectorCannotChange(t *testing.T) {
	onBoth(t, func(c *cluster) {
		patch := `{"spec":{"selector":{"matchLabels":{"app":"api"}},"template":{"metadata":{"labels":{"app":"api"}}}}}`
		c.refused("the patch", errorOf(c.patch(c.must(c.create(deployment())), patch)), metav1.StatusReasonInvalid)
	})
}

func TestAValueOfTheWrongTypeIsRefused(t *testing.T) {
	forScalables(t, func(c *cluster, o object) {
		c.refused("the patch", errorOf(c.patch(o, `{"spec":{"replicas":"two"}}`)), metav1.StatusReasonInvalid)
	})
}

func TestADryRunAnswersAndStoresNothing(t *testing.T) {
	forScalables(t, func(c *cluster, o object) {
		options := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
		answer := c.must(c.like(o).Patch(c.Context(), "web", types.MergePatchType, []byte(`{"spec":{"replicas":5}}`), options))
		c.check(c.delete(o, metav1.DeleteOptions{DryRun: options.DryRun}))
		c.equal("the answer's count", answer.at("spec.replicas"), int64(5))
		c.equal("the answer's version", answer.GetResourceVersion(), o.GetResourceVersion())
		c.equal("what is stored", c.must(c.get(o)).Object, o.Object)
	})
}

func TestAJSONPatchAppliesWhollyOrNotAtAll(t *testing.T) {
	onBoth(t, func(c *cluster) {
		o := c.must(c.create(configMap("a").with("data", map[string]any{"old": "1"}).with("metadata.finalizers", []any{"a.io/1", "a.io/2"})))
		patch := `[{"op":"add","path":"/data/new","value":"2"},{"op":"remove","path":"/data/old"},
			{"op":"remove","path":"/metadata/finalizers/0"},{"op":"add","path":"/metadata/finalizers/-","value":"a.io/3"},
			{"op":"add","path":"/metadata/labels","value":{}},{"op":"add","path":"/metadata/labels/a.io~1b","value":"c"},
			{"op":"test","path":"/metadata/uid","value":%q}]`
		c.refused("a failed test", errorOf(c.patchAs(types.JSONPatchType, o, fmt.Sprintf(patch, "other"))), metav1.StatusReasonInvalid)
		patched := c.must(c.patchAs(types.JSONPatchType, o, fmt.Sprintf(patch, o.GetUID())))
		c.equal("the data", patched.at("data"), map[string]any{"new": "2"})
		c.equal("the finalizers", patched.GetFinalizers(), []string{"a.io/2", "a.io/3"})
		c.equal("the labels", patched.GetLabels(), map[string]string{"a.io/b": "c"})
	})
}

func TestAStrategicMergePatchWithoutListsIsAMergePatch(t *testing.T) {
	onBoth(t, func(c *cluster) {
		old := c.must(c.create(deployment()))
		send := func(patch string, subresource ...string) (*unstructured.Unstructured, error) {
			return c.patchAs(types.StrategicMergePatchType, old, patch, subresource...)
		}
		patched := c.must(send(fmt.Sprintf(`{"metadata":{"uid":%q,"annotations":{"a":"1","b":null}},"spec":{"replicas":0}}`, old.GetUID())))
		c.equal("the annotations", patched.GetAnnotations(), map[string]string{"a": "1"})
		c.equal("the count", patched.at("spec.replicas"), int64(0))
		c.equal("the pods", patched.at("spec.template"), old.at("spec.template"))
		c.equal("after a removal", c.must(send(`{"metadata":{"annotations":{"a":null}}}`)).at("metadata.annotations"), nil)

		lock := fmt.Sprintf(`{"metadata":{"resourceVersion":%q},"spec":{"replicas":3}}`, old.GetResourceVersion())
		for _, subresource := range [][]string{nil, {"status"}} {
			c.refused(fmt.Sprint("an old version of ", subresource), errorOf(send(lock, subresource...)), metav1.StatusReasonConflict)
			c.refused(fmt.Sprint("another UID of ", subresource), errorOf(send(`{"metadata":{"uid":"other"}}`, subresource...)), metav1.StatusReasonInvalid)
		}
	})
}

func TestAStrategicMergePatchChangesOneOwner(t *testing.T) {
	onBoth(t, func(c *cluster) {
		first, second := c.must(c.create(configMap("first"))), c.must(c.create(configMap("second")))
		o := c.must(c.create(ownedBy(configMap("a"), first)))
		owners := func(entry string, uid types.UID) []string {
			patch := fmt.Sprintf(`{"metadata":{"ownerReferences":[{%s,"uid":%q}]}}`, entry, uid)
			return ownerNames(c.must(c.patchAs(types.StrategicMergePatchType, o, patch)))
		}
		c.equal("after an addition", owners(`"apiVersion":"v1","kind":"ConfigMap","name":"second"`, second.GetUID()), []string{"second", "first"})
		c.equal("after a removal", owners(`"$patch":"delete"`, first.GetUID()), []string{"second"})
	})
}

func TestControllerRuntimesClientLeavesTheAnswerInItsArgument(t *testing.T) {
	onBoth(t, func(c *cluster) {
		ctx := c.Context()
		b := &workv1alpha2.ResourceBinding{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "web"}}
		b.Spec.Resource = workv1alpha2.ObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}
		c.check(c.controller.Create(ctx, b))
		stale := b.DeepCopy()

		b.Spec.Replicas, b.ManagedFields = 2, []metav1.ManagedFieldsEntry{{}}
		c.check(c.controller.Update(ctx, b))
		b.Status.SchedulerObservedGeneration = b.Generation
		c.check(c.controller.Status().Update(ctx, b))
		var list workv1alpha2.ResourceBindingList
		c.check(c.controller.List(ctx, &list, client.InNamespace(c.namespace)))
		c.equal("the observed generation", list.Items[0].Status.SchedulerObservedGeneration, int64(2))
		c.equal("the version", list.Items[0].ResourceVersion, b.ResourceVersion)
		c.equal("the managers, once they were cleared", len(list.Items[0].ManagedFields), 0)

		lock := client.MergeFromWithOptions(stale.DeepCopy(), client.MergeFromWithOptimisticLock{})
		stale.Spec.Replicas = 3
		c.refused("a locked patch of an old version", c.controller.Patch(ctx, stale, lock), metav1.StatusReasonConflict)
	})
}

func TestTheClientsetWritesAnyKind(t *testing.T) {
	onBoth(t, func(c *cluster) {
		ctx, leases := c.Context(), c.typed.CoordinationV1().Leases(c.namespace)
		created, err := leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, metav1.CreateOptions{})
		c.check(err)
		created.Spec.HolderIdentity = new("hub")
		_, err = leases.Update(ctx, created, metav1.UpdateOptions{})
		c.check(err)
		_, err = leases.Update(ctx, created, metav1.UpdateOptions{})
		c.refused("a second update", err, metav1.StatusReasonConflict)
		list, err := leases.List(ctx, metav1.ListOptions{})
		c.check(err)
		c.equal("the holder", list.Items[0].Spec.HolderIdentity, new("hub"))
		c.check(leases.Delete(ctx, "a", metav1.DeleteOptions{}))
		_, err = leases.Get(ctx, "a", metav1.GetOptions{})
		c.refused("a get after the delete", err, metav1.StatusReasonNotFound)
	})
}
