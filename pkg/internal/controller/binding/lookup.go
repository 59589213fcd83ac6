package binding

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/policyclient"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// lookup is the binding.Lookup of one decision. It reads only caches, but for the first read of a revision. It keeps the first error.
type lookup struct {
	ctx           context.Context
	controller    *Controller
	pass          *pass
	err           error
	revisionsRead []revisionKey
}

func (l *lookup) keep(err error) {
	if l.err == nil {
		l.err = err
	}
}

func (l *lookup) Objects(ref model.Ref) []*unstructured.Unstructured {
	objects, err := l.controller.objectsOf(l.ctx, ref)
	l.keep(err)
	return objects
}

func (l *lookup) Kind(groupKind schema.GroupKind) model.Kind {
	kind, err := l.controller.Store.Kind(l.ctx, groupKind)
	l.keep(err)
	return kind
}

// Delivery listens before it reads, so that a decision which asks to follow the reports misses no change.
func (l *lookup) Delivery(ref model.Ref) binding.Delivery {
	l.controller.listeners.begin(l.pass.ref, ref)
	l.pass.read = append(l.pass.read, ref)
	plan, reports := l.controller.Dispatcher.Reports(ref)
	if plan == nil || plan.Origin.Quota {
		return binding.Delivery{}
	}
	return binding.Delivery{Plan: plan, Reports: reports}
}

func (l *lookup) BindingOf(ref model.Ref) *bindings.Binding {
	b, _, err := bindingclient.Find(l.ctx, l.controller.manager.Client(), ref)
	l.keep(err)
	return b
}

func (l *lookup) BindingNamed(name string) *bindings.Binding {
	b, err := bindingclient.Get(l.ctx, l.controller.manager.Cache(), l.pass.ref.Namespace, name)
	l.keep(err)
	return b
}

func (l *lookup) Related(relation bindings.Relation) []*bindings.Binding {
	return l.bindings(client.MatchingFields{relationIndex: string(relation)})
}

func (l *lookup) AllBindings() []*bindings.Binding { return l.bindings(bindingclient.UsingQuota()) }

// bindings waits for our own writes only in an exclusive decision, which must see the one before it.
func (l *lookup) bindings(options ...client.ListOption) []*bindings.Binding {
	reader := l.controller.manager.Cache()
	if l.pass.answers.Exclusive {
		reader = l.controller.manager.Client()
	}
	all, err := bindingclient.List(l.ctx, reader, l.pass.ref.Namespace, options...)
	l.keep(err)
	slices.SortFunc(all, func(a, b *bindings.Binding) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

func (l *lookup) Overrides(ref model.Ref) []*override.Policy {
	policies, err := policyclient.Overrides(l.ctx, l.controller.manager.Cache(), ref)
	l.keep(err)
	return policies
}

func (l *lookup) Revision(workload model.Ref, name string) []byte {
	key := revisionKey{workload, name}
	data, err := l.controller.revisions.read(l.ctx, key)
	l.keep(err)
	l.revisionsRead = append(l.revisionsRead, key)
	return data
}

func (l *lookup) References(p *policy.Policy) policy.References {
	found, err := policyclient.References(l.ctx, l.controller.manager.Cache(), p)
	l.keep(err)
	return found
}

func (l *lookup) EditedAt(p *policy.Policy) string { return l.controller.memory.editedAt(p) }

func (l *lookup) Free(cluster *clusterv1alpha1.Cluster, request capacity.Request) int32 {
	return l.controller.room.free(cluster, request, l.controller.manager.Now())
}
