package contract

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/copystate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/defaulted"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/push"
	"github.com/tideway-io/tideway/pkg/internal/member/worker"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const hubIdentity = "the-hub"

// pair is a hub and a member, as two namespaces of the real server, with the real template cache and worker between them.
// The member's custom kinds are in a group of their own, so that their schemas can differ from the hub's.
type pair struct {
	*testing.T
	hub, member *cluster
	store       *templates.Store
	worker      *worker.Worker
	// picked is what a binding would have stored of a Service's node ports.
	picked string
}

// hubServer is a templates.Server.
type hubServer struct{ process.System }

func (hubServer) Typed() kubernetes.Interface  { return realClients.typed }
func (hubServer) Dynamic() dynamic.Interface   { return realClients.dynamic }
func (hubServer) Metadata() metadata.Interface { return realClients.metadata }

func newPair(t *testing.T) *pair {
	inNewNamespace := func() *cluster {
		c := &cluster{T: t, clients: realClients, namespace: fmt.Sprint("test-", namespaces.Add(1))}
		c.check(c.controller.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.namespace}}))
		return c
	}
	p := &pair{T: t, hub: inNewNamespace(), member: inNewNamespace(), store: templates.NewStore(t.Context(), hubServer{})}
	p.worker = worker.New(t.Context(), worker.Options{
		Turns:   worker.NewTurns(process.System{}, 1),
		Runtime: process.System{}, Hub: hubIdentity, Cluster: "member", Notify: func(member.Notice) {},
		Connection: &member.Connection{Typed: realClients.typed, Dynamic: realClients.dynamic, Metadata: realClients.metadata},
	})
	p.worker.Start(func(ctx context.Context) worker.Transport { return push.Start(ctx, p.worker, push.NewComparisons()) })
	return p
}

// cached returns a template as the hub's cache has it.
func (p *pair) cached(o object) *unstructured.Unstructured {
	p.Helper()
	ref := model.Ref{GroupKind: o.GroupVersionKind().GroupKind(), Namespace: p.hub.namespace, Name: o.GetName()}
	p.hub.eventually("the cache has caught up", func() bool { return p.store.CatchUp(p.Context(), ref) == nil })
	template, err := p.store.Get(p.Context(), ref)
	p.hub.check(err)
	return template.DeepCopy()
}

// inMember is the name of a template's copy.
func (p *pair) inMember(o object) object {
	copied := object{o.DeepCopy()}
	copied.SetNamespace(p.member.namespace)
	copied.SetAPIVersion(strings.Replace(o.GetAPIVersion(), p.hub.namespace, p.member.namespace, 1))
	return copied
}

// order has the worker bring the member's copy to the template.
func (p *pair) order(o object) model.Ref {
	p.Helper()
	template := p.inMember(object{p.cached(o)}).Unstructured
	p.picked = defaulted.Picked(template, p.picked, true)
	m, err := render.Render(render.Source{Template: template, Hub: hubIdentity, Overwrite: true, PickedNodePorts: p.picked}, render.Share{})
	p.hub.check(err)
	plan := &delivery.Plan{Ref: model.RefOf(template), GVK: template.GroupVersionKind(), Targets: map[string]delivery.Target{"member": {Manifest: m}}}
	p.worker.Desire(plan.Ref, copystate.Order{Plan: plan, Cluster: "member"}, queue.News)
	return plan.Ref
}

// outcome waits for the end of an order, and returns why it fails, or nothing.
func (p *pair) outcome(ref model.Ref) (failure string) {
	p.Helper()
	p.member.eventually("the worker has carried out its order, or failed", func() bool {
		state, seen := p.worker.Snapshot(ref)
		failure = state.Failure()
		return failure != "" || state.Settled() && state.IsApplied(seen)
	})
	return failure
}

// deliver returns the copy, once that is applied.
func (p *pair) deliver(o object) object {
	p.Helper()
	if failure := p.outcome(p.order(o)); failure != "" {
		p.Fatalf("%s %s: %s", o.GetKind(), o.GetName(), failure)
	}
	return p.member.must(p.member.get(p.inMember(o)))
}

// sent lists those of some fields' names that our apply owns, at any depth.
func sent(copied object, names ...string) (found []string) {
	owned := delivery.CopyOf(copied.Unstructured, nil).Owned.String()
	for _, name := range names {
		if strings.Contains(owned, `"f:`+name+`"`) {
			found = append(found, name)
		}
	}
	return found
}

// writer is one way for a user to create an object from its manifest, or to bring it to a new manifest.
type writer func(c *cluster, manifest object)

var writers = map[string]writer{"server-side apply": applyServerSide, "client-side apply": applyClientSide, "create and replace": createOrReplace}

func applyServerSide(c *cluster, o object) {
	c.Helper()
	c.must(c.like(o).Apply(c.Context(), o.GetName(), o.Unstructured, metav1.ApplyOptions{FieldManager: "kubectl", Force: true}))
}

// applyClientSide never removes a field.
func applyClientSide(c *cluster, o object) {
	c.Helper()
	const manager = "kubectl-client-side-apply"
	manifest, err := json.Marshal(o.Object)
	c.check(err)
	o = o.with("metadata.annotations", map[string]any{corev1.LastAppliedConfigAnnotation: string(manifest)})
	_, err = c.like(o).Create(c.Context(), o.Unstructured, metav1.CreateOptions{FieldManager: manager})
	if apierrors.IsAlreadyExists(err) {
		patch, _ := json.Marshal(o.Object)
		_, err = c.like(o).Patch(c.Context(), o.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: manager})
	}
	c.check(err)
}

func createOrReplace(c *cluster, o object) {
	c.Helper()
	if live, err := c.get(o); err == nil {
		c.must(c.update(o.with("metadata.resourceVersion", live.GetResourceVersion())))
	} else {
		c.must(c.create(o))
	}
}
