package binding

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/tideway-io/tideway/pkg/internal/kube/script"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/member/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Templates is what a pass needs of a templates.Store.
type Templates interface {
	Kind(context.Context, schema.GroupKind) (model.Kind, error)
	Get(context.Context, model.Ref) (*unstructured.Unstructured, error)
	List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*unstructured.Unstructured, error)
	Client(context.Context, model.Ref) (dynamic.ResourceInterface, error)
	Patch(ctx context.Context, ref model.Ref, mergePatch []byte, subresource ...string) (*unstructured.Unstructured, error)
}

// Objects is what a pass needs of a client.
type Objects interface {
	client.Reader
	bindingclient.Updater
	Create(context.Context, client.Object, ...client.CreateOption) error
	Delete(context.Context, client.Object, ...client.DeleteOption) error
}

// Stage is a hub that keeps what is written to it in memory.
type Stage struct {
	Templates Templates
	Objects   interface {
		Objects
		client.FieldIndexer
	}
	Skip policy.Skip
}

// Rehearse runs the controller's own passes over some templates and what they depend on, until nothing changes any more. It
// returns the plans that they end with. No member is asked: every move counts as done.
func Rehearse(ctx context.Context, stage Stage, refs []model.Ref) (map[model.Ref]*delivery.Plan, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := newController(ctx, process.System{}, Options{Dispatcher: dispatch.New(ctx, process.System{}, ""), Events: &events.Recorder{Sink: func(model.Event) {}}, Scripts: script.NewRunner(ctx), Skip: stage.Skip, EvictionRate: math.MaxInt32})
	c.rehearsal = true
	c.client, c.cache, c.server, c.Store = stage.Objects, stage.Objects, stage.Objects, stage.Templates
	if err := sources.Index(ctx, stage.Objects); err != nil {
		return nil, err
	}
	if err := stage.Objects.IndexField(ctx, &workv1alpha2.ResourceBinding{}, relationIndex, relations); err != nil {
		return nil, err
	}

	// A chain of dependencies may take a round for each link.
	const rounds = 10
	cast, ended := sets.New(refs...), map[model.Ref]*bindings.Binding{}
	for range rounds {
		before := maps.Clone(ended)
		for _, ref := range slices.SortedFunc(maps.Keys(cast), model.Ref.Compare) {
			b, err := c.rehearse(ctx, ref, cast)
			if ended[ref] = b; err != nil {
				return nil, fmt.Errorf("%s: %w", ref, err)
			}
		}
		if len(cast) == len(ended) && reflect.DeepEqual(before, ended) {
			break
		}
	}
	plans := map[model.Ref]*delivery.Plan{}
	for ref := range cast {
		plans[ref], _ = c.Dispatcher.Reports(ref)
	}
	return plans, nil
}

// rehearse is one pass, after which whatever the members would confirm in time is taken as confirmed. It adds the
// template's dependencies, old and new, to the cast.
func (c *Controller) rehearse(ctx context.Context, ref model.Ref, cast sets.Set[model.Ref]) (*bindings.Binding, error) {
	p := &pass{Controller: c, ref: ref, now: c.clock.Now()}
	if err := p.run(ctx); err != nil {
		return nil, err
	}
	b, _, err := bindingclient.Find(ctx, c.client, ref)
	if b == nil {
		return nil, err
	}
	for _, d := range slices.Concat(bindings.Dependencies(b), bindings.Dependencies(cmp.Or(p.binding, b))) {
		objects, err := c.objectsOf(ctx, refOf(d))
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if names(d, object) {
				cast.Insert(model.RefOf(object))
			}
		}
	}
	ended, record := b.DeepCopy(), bindings.ReadRecord(b)
	record.Move, record.Starts, record.Causes, record.Giving = nil, nil, nil, nil
	b.Spec.GracefulEvictionTasks = nil
	annotate(b, bindings.RecordAnnotation, record.String())
	annotate(b, bindings.DepartingAnnotation, "")
	if b.Spec.PropagateDeps && b.Namespace != "" && p.frozen == "" {
		listDependencies(b, podspec.Tidy(slices.Concat(p.needs, record.Unnamed)))
	}
	return ended, c.client.Update(ctx, bindings.Object(b))
}
