package contract

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/clock"

	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

func (c *cluster) version(text string) int {
	version, err := strconv.Atoi(text)
	c.check(err)
	return version
}

func TestListsSelectByLabelAndName(t *testing.T) {
	onBoth(t, func(c *cluster) {
		var last object
		for _, name := range []string{"c", "a", "b"} {
			last = c.must(c.create(configMap(name).with("metadata.labels", map[string]any{"name": name})))
		}
		objects := c.metadata.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(c.namespace)
		for options, want := range map[metav1.ListOptions][]string{
			{}:                                     {"a", "b", "c"},
			{LabelSelector: "name in (c,a)"}:       {"a", "c"},
			{LabelSelector: "!name"}:               nil,
			{FieldSelector: "metadata.name=c"}:     {"c"},
			{FieldSelector: "metadata.name=other"}: nil,
		} {
			list, err := objects.List(c.Context(), options)
			c.check(err)
			var names []string
			for _, item := range list.Items {
				names = append(names, item.Name)
			}
			c.equal(options.LabelSelector+options.FieldSelector, names, want)
			// The barrier rests on this, even for a list that is empty.
			c.equal("whether the list is as new as the last write", c.version(list.ResourceVersion) >= c.version(last.GetResourceVersion()), true)
		}
		_, err := objects.List(c.Context(), metav1.ListOptions{FieldSelector: "data.key=a"})
		c.refused("a selector on any other field", err, metav1.StatusReasonBadRequest)
	})
}

func (c *cluster) nextEvent(w watch.Interface) watch.Event {
	c.Helper()
	var event watch.Event
	c.eventually("the watch has an event", func() bool {
		select {
		case event = <-w.ResultChan():
			return true
		default:
			return false
		}
	})
	return event
}

func TestAWatchSeesAnObjectEnterAndLeaveItsSelector(t *testing.T) {
	onBoth(t, func(c *cluster) {
		o := c.must(c.create(deployment()))
		var versions []int
		for _, patch := range []string{
			`{"metadata":{"labels":{"watched":"true"}}}`,
			`{"spec":{"replicas":2}}`,
			`{"metadata":{"labels":null},"spec":{"replicas":3}}`,
			`{"metadata":{"labels":{"watched":"true"}}}`,
		} {
			versions = append(versions, c.version(c.must(c.patch(o, patch)).GetResourceVersion()))
		}
		c.check(c.delete(o, metav1.DeleteOptions{}))

		w, err := c.typed.AppsV1().Deployments(c.namespace).Watch(c.Context(), metav1.ListOptions{LabelSelector: "watched", ResourceVersion: o.GetResourceVersion()})
		c.check(err)
		defer w.Stop()
		var events []string
		var seen []int
		for range 5 {
			event := c.nextEvent(w)
			d := event.Object.(*appsv1.Deployment)
			events, seen = append(events, fmt.Sprint(event.Type, " ", *d.Spec.Replicas)), append(seen, c.version(d.ResourceVersion))
		}
		c.equal("the events", events, []string{"ADDED 1", "MODIFIED 2", "DELETED 2", "ADDED 3", "DELETED 3"})
		c.equal("their versions", seen[:4], versions)
		c.equal("whether the deletion has a version of its own", seen[4] > seen[3], true)
	})
}

func TestDiscoveryDescribesEachKind(t *testing.T) {
	agree(t, func(c *cluster) any {
		// The simulated server has fewer kinds, so it says which are compared.
		kinds := map[string]model.Kind{}
		for _, groupKind := range simulatedKinds(c) {
			kind, err := templates.Describe(c.Context(), c.typed.Discovery().RESTClient(), groupKind)
			c.check(err)
			kind.Versions = kind.Versions[:1]
			kinds[groupKind.String()] = kind
		}
		for _, missing := range []schema.GroupKind{{Group: "apps", Kind: "Missing"}, {Group: "missing.test.io", Kind: "Missing"}} {
			_, err := templates.Describe(c.Context(), c.typed.Discovery().RESTClient(), missing)
			c.equal("whether "+missing.String()+" is not served", errors.Is(err, model.ErrNotServed), true)
		}
		return kinds
	})
}

func simulatedKinds(c *cluster) []schema.GroupKind {
	server := apiserver.New(apiserver.Options{Clock: clock.RealClock{}, TidewayAPI: true})
	lists, err := discovery.ServerPreferredResourcesWithContext(c.Context(), server.Connect("test", nil).Typed().Discovery())
	c.check(err)
	var kinds []schema.GroupKind
	for _, list := range lists {
		for _, resource := range list.APIResources {
			kinds = append(kinds, schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind).GroupKind())
		}
	}
	c.equal("whether discovery lists Deployments", slices.Contains(kinds, schema.GroupKind{Group: "apps", Kind: "Deployment"}), true)
	return kinds
}

func TestACRDServesItsKindUntilItIsDeletedWithItsObjects(t *testing.T) {
	agree(t, func(c *cluster) any {
		group := c.namespace + ".test.io"
		definition := c.must(c.create(parse(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            properties:
              size: {type: integer, default: 2}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              parts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}}}`, group)))
		var kind model.Kind
		c.eventually("the kind is served", func() bool {
			var err error
			kind, err = templates.Describe(c.Context(), c.typed.Discovery().RESTClient(), schema.GroupKind{Group: group, Kind: "Widget"})
			return err == nil
		})
		widget := c.must(c.apply(held(parse(`{apiVersion: %s/v1, kind: Widget, metadata: {name: a}, spec: {parts: [{name: a}], free: {a: {b: [1]}}}}`, group))))

		c.check(c.delete(definition, metav1.DeleteOptions{}))
		c.eventually("its object is terminating", func() bool { return c.isTerminating(widget) })
		c.must(c.patch(widget, removeFinalizers))
		c.eventually("the kind is no longer served", func() bool {
			_, err := c.like(widget).List(c.Context(), metav1.ListOptions{})
			return apierrors.IsNotFound(err) && c.isGone(definition)
		})
		return []any{kind, widget.comparable()}
	})
}
