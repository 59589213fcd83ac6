package contract

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const removeFinalizers = `{"metadata":{"finalizers":null}}`

func held(o object) object { return o.with("metadata.finalizers", []any{"test.io/hold"}) }

func ownedBy(o object, owners ...object) object {
	var references []any
	for _, owner := range owners {
		references = append(references, map[string]any{
			"apiVersion": owner.GetAPIVersion(), "kind": owner.GetKind(), "name": owner.GetName(), "uid": string(owner.GetUID()), "blockOwnerDeletion": true,
		})
	}
	return o.with("metadata.ownerReferences", references)
}

func ownerNames(o object) []string {
	var names []string
	for _, owner := range o.GetOwnerReferences() {
		names = append(names, owner.Name)
	}
	return names
}

func (c *cluster) isTerminating(o object) bool { return c.must(c.get(o)).GetDeletionTimestamp() != nil }

func TestAFinalizerHoldsADeletionUp(t *testing.T) {
	forScalables(t, func(c *cluster, o object) {
		c.must(c.update(held(o)))
		c.check(c.delete(o, metav1.DeleteOptions{}))
		terminating := c.must(c.get(o))
		c.equal("whether it is terminating", c.isTerminating(o), true)
		c.check(c.delete(o, metav1.DeleteOptions{}))
		c.equal("the version after a second delete", c.must(c.get(o)).GetResourceVersion(), terminating.GetResourceVersion())
		c.refused("a new finalizer", errorOf(c.patch(o, `{"metadata":{"finalizers":["test.io/hold","test.io/new"]}}`)), metav1.StatusReasonInvalid)
		c.must(c.patch(o, `{"spec":{"replicas":2}}`))
		answer := c.must(c.patch(o, removeFinalizers))
		c.equal("the finalizers in the answer", len(answer.GetFinalizers()), 0)
		c.equal("whether it is gone", c.isGone(o), true)

		successor := c.must(c.create(o.with("metadata", map[string]any{"name": "web"})))
		c.equal("whether its successor has its UID", successor.GetUID() == o.GetUID(), false)
	})
}

func TestAnObjectGoesWithItsLastOwner(t *testing.T) {
	onBoth(t, func(c *cluster) {
		first, second := c.must(c.create(configMap("first"))), c.must(c.create(configMap("second")))
		child := c.must(c.create(ownedBy(configMap("child"), first, second)))
		grandchild := c.must(c.create(ownedBy(configMap("grandchild"), child)))
		c.check(c.delete(first, metav1.DeleteOptions{}))
		c.eventually("the child has one owner", func() bool { return len(ownerNames(c.must(c.get(child)))) == 1 })

		c.check(c.delete(second, metav1.DeleteOptions{}))
		c.must(c.create(configMap("second")))
		c.eventually("the descendants are gone, though the owner has a successor", func() bool { return c.isGone(child) && c.isGone(grandchild) })

		late := c.must(c.create(ownedBy(configMap("late"), first)))
		c.eventually("an object whose owner was already gone is gone", func() bool { return c.isGone(late) })
	})
}

// createFamily returns the owner. Both are of one kind, so that the garbage collector learns of the child before the deletion.
func (c *cluster) createFamily(child object) object {
	owner := c.must(c.create(configMap("owner")))
	c.must(c.create(ownedBy(child, owner)))
	return owner
}

func TestOrphansOutliveTheirOwner(t *testing.T) {
	onBoth(t, func(c *cluster) {
		child := configMap("child")
		owner := c.createFamily(child)
		c.check(c.delete(owner, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}))
		c.eventually("the owner is gone", func() bool { return c.isGone(owner) })
		c.equal("the child's owners", ownerNames(c.must(c.get(child))), []string(nil))
	})
}

func TestADeletionInTheForegroundWaitsForTheDependents(t *testing.T) {
	onBoth(t, func(c *cluster) {
		child := held(configMap("child"))
		owner := c.createFamily(child)
		c.check(c.delete(owner, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}))
		c.eventually("the child is terminating", func() bool { return c.isTerminating(child) })
		c.equal("whether the owner is terminating", c.isTerminating(owner), true)
		c.must(c.patch(child, removeFinalizers))
		c.eventually("the owner is gone", func() bool { return c.isGone(owner) })
	})
}

func TestANamespaceTakesItsContentsAlong(t *testing.T) {
	onBoth(t, func(c *cluster) {
		namespace := parse(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, c.namespace)
		plain, slow := c.must(c.create(deployment())), c.must(c.create(held(configMap("slow"))))
		c.check(c.delete(namespace, metav1.DeleteOptions{}))
		c.eventually("its contents are being deleted", func() bool { return c.isGone(plain) && c.isTerminating(slow) })
		c.equal("its phase", c.must(c.get(namespace)).at("status.phase"), "Terminating")
		for _, err := range []error{errorOf(c.create(configMap("new"))), errorOf(c.apply(configMap("new")))} {
			c.refused("a new object", err, metav1.StatusReasonForbidden)
			c.equal("whether the refusal names its cause", apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause), true)
		}
		c.must(c.patch(slow, removeFinalizers))
		c.eventually("it is gone", func() bool { return c.isGone(namespace) })
	})
}

func TestAnObjectNeedsItsNamespace(t *testing.T) {
	agree(t, func(c *cluster) any {
		c.namespace = "missing"
		var details []*metav1.StatusDetails
		for _, err := range []error{errorOf(c.create(configMap("a"))), errorOf(c.apply(configMap("a"))), errorOf(c.get(configMap("a")))} {
			c.refused("the request", err, metav1.StatusReasonNotFound)
			details = append(details, err.(apierrors.APIStatus).Status().Details)
		}
		return details
	})
}
