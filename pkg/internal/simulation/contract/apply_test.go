package contract

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const ourApply = "tideway Apply"

func containerNames(o object) []string {
	var names []string
	for _, container := range o.at("spec.template.spec.containers").([]any) {
		names = append(names, container.(map[string]any)["name"].(string))
	}
	return names
}

func TestAnApplyOwnsWhatItNames(t *testing.T) {
	t.Parallel()
	container := `{name: web, image: "web:1", args: [a], ports: [{containerPort: 80}], resources: {requests: {cpu: 100m}},
		env: [{name: A, valueFrom: {configMapKeyRef: {name: a, key: a}}}], volumeMounts: [{name: a, mountPath: /a}]}`
	for _, o := range []object{
		deployment(container).
			with("metadata.labels", map[string]any{"a": "b"}).
			with("metadata.finalizers", []any{"test.io/hold"}).
			with("spec.template.spec.nodeSelector", map[string]any{"a": "b"}).
			with("spec.template.spec.volumes", []any{map[string]any{"name": "a", "configMap": map[string]any{"name": "a"}}}),
		workload("StatefulSet").with("spec.replicas", int64(0)),
		configMap("a").with("data", map[string]any{"a": "b"}),
		replicaTemplate(),
		parse(`{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {selector: {app: web}, ports: [{port: 80}]}}`),
	} {
		t.Run(o.GetKind(), func(t *testing.T) {
			agree(t, func(c *cluster) any {
				applied := c.must(c.apply(o))
				c.equal("the version after a second apply", c.must(c.apply(o)).GetResourceVersion(), applied.GetResourceVersion())
				return applied.owners()
			})
		})
	}
}

func TestAnApplyRemovesWhatItNoLongerHas(t *testing.T) {
	agree(t, func(c *cluster) any {
		c.must(c.apply(deployment(`{name: web, image: "web:1", env: [{name: A, value: a}]}`, `{name: helper, image: "helper:1"}`).
			with("spec.replicas", int64(3)).with("metadata.labels", map[string]any{"ours": "1"})))
		c.must(c.patchAs(types.StrategicMergePatchType, deployment(),
			`{"metadata":{"labels":{"theirs":"1"}},"spec":{"template":{"spec":{"containers":[{"name":"injected","image":"injected:1"}]}}}}`))
		applied := c.must(c.apply(deployment()))
		c.equal("the labels", applied.GetLabels(), map[string]string{"theirs": "1"})
		c.equal("the containers", containerNames(applied), []string{"injected", "web"})
		c.equal("the count, which has its default again", applied.at("spec.replicas"), int64(1))
		return applied.comparable()
	})
}

func TestAnotherWriterTakesTheFieldsThatItChanges(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(c *cluster, o object){
		"a patch":   func(c *cluster, o object) { c.must(c.patch(o, `{"spec":{"replicas":5}}`)) },
		"an update": func(c *cluster, o object) { c.must(c.update(o.with("spec.replicas", int64(5)))) },
		"a scale":   func(c *cluster, o object) { c.must(c.patch(o, `{"spec":{"replicas":5}}`, "scale")) },
	} {
		t.Run(name, func(t *testing.T) {
			agree(t, func(c *cluster) any {
				sized := deployment().with("spec.replicas", int64(3))
				change(c, c.must(c.apply(sized)))
				changed := c.must(c.get(sized))
				c.equal("our claim to the count", changed.with("owners", changed.owners()).at("owners."+ourApply+".f:spec.f:replicas"), nil)
				c.equal("the count after an apply without it", c.must(c.apply(deployment())).at("spec.replicas"), int64(5))

				_, err := c.like(sized).Apply(c.Context(), "web", sized.Unstructured, metav1.ApplyOptions{FieldManager: "tideway"})
				c.refused("an apply without force", err, metav1.StatusReasonConflict)
				forced := c.must(c.apply(sized))
				c.equal("the count after a forced apply", forced.at("spec.replicas"), int64(3))
				return []any{changed.owners(), forced.owners()}
			})
		})
	}
}

func TestAFieldThatSomebodyRemovesLeavesOurSet(t *testing.T) {
	agree(t, func(c *cluster) any {
		o := c.must(c.apply(configMap("a").with("data", map[string]any{"kept": "1", "removed": "1"})))
		owners := c.must(c.patch(o, `{"data":{"removed":null}}`)).owners()
		c.equal("our fields", owners[ourApply], parse(`{"f:data": {"f:kept": {}}}`).Object)
		return owners
	})
}

func TestAnApplyAtVersionOneCreatesOrConflicts(t *testing.T) {
	t.Parallel()
	for name, o := range scalables() {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(c *cluster) {
				c.refused("an apply to a UID that is gone", errorOf(c.apply(o.with("metadata.uid", "gone"))), metav1.StatusReasonConflict)
				first := o.with("metadata.resourceVersion", "1")
				created := c.must(c.apply(first))
				c.refused("a second one", errorOf(c.apply(first)), metav1.StatusReasonConflict)
				c.refused("an apply to another UID", errorOf(c.apply(o.with("metadata.uid", "other"))), metav1.StatusReasonInvalid)
				c.must(c.apply(o.with("metadata.uid", string(created.GetUID())).with("metadata.resourceVersion", created.GetResourceVersion())))
			})
		})
	}
}

func TestAnApplyRemovesAStrangersFieldsOnlyOnceItHasAdoptedThem(t *testing.T) {
	agree(t, func(c *cluster) any {
		created := c.must(c.create(deployment(`{name: web, image: "web:1"}`, `{name: theirs, image: "theirs:1"}`)))
		applied := c.must(c.apply(deployment()))
		c.equal("the containers before", containerNames(applied), []string{"web", "theirs"})

		entries, err := json.Marshal([]any{map[string]any{
			"manager": "tideway", "operation": "Apply", "apiVersion": "apps/v1", "fieldsType": "FieldsV1", "fieldsV1": created.owners()["user Update"],
		}})
		c.check(err)
		c.must(c.patch(created, fmt.Sprintf(`{"metadata":{"managedFields":%s}}`, entries)))
		adopted := c.must(c.apply(deployment()))
		c.equal("the containers after", containerNames(adopted), []string{"web"})
		return []any{applied.comparable(), adopted.comparable()}
	})
}

func TestAManagersTimeIsThatOfItsLastChange(t *testing.T) {
	forScalables(t, func(c *cluster, o object) {
		entry := o.at("metadata.managedFields").([]any)[0].(map[string]any)
		entry["time"] = "2001-01-01T00:00:00Z"
		// A real server ignores a write that changes only a time.
		labelled := o.with("metadata.labels", map[string]any{"a": "b"})
		c.must(c.like(o).Update(c.Context(), labelled.Unstructured, metav1.UpdateOptions{FieldManager: "other"}))
		isPast := func(o object) bool {
			return slices.ContainsFunc(o.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Time.Year() == 2001 })
		}
		c.equal("whether it stays through a write that changes nothing", isPast(c.must(c.patch(o, `{"spec":{"replicas":1}}`))), true)
		c.equal("whether it stays through a change", isPast(c.must(c.patch(o, `{"spec":{"replicas":2}}`))), false)
	})
}

func TestTheTypedClientShowsTheSameManagers(t *testing.T) {
	agree(t, func(c *cluster) any {
		c.must(c.apply(deployment()))
		typed, err := c.typed.AppsV1().Deployments(c.namespace).Get(c.Context(), "web", metav1.GetOptions{})
		c.check(err)
		return []any{typed.Spec, string(typed.ManagedFields[0].FieldsV1.GetRawBytes())}
	})
}
