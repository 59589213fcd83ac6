package forecast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fleetview"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

var bindingKind = schema.ParseGroupKind("ResourceBinding.work.karmada.io")

// reader gathers Objects from an API server.
type reader struct {
	Objects
	client    client.Client
	namespace string
	// asked is the object that the user has named, or nil.
	asked *unstructured.Unstructured
	// view is asked for at most once, and only for what the user may not list.
	view func() (fleetview.View, error)
}

// Read gathers a namespace's rules and plans, and the workloads that they name. It makes do with what the user may read, and notes
// the rest. asked may be nil; it stands in for the objects of its kind if those cannot be listed.
func Read(ctx context.Context, config *rest.Config, namespace string, asked *unstructured.Unstructured) (Objects, error) {
	c, err := client.New(lookup.Interactive(config), client.Options{})
	if err != nil {
		return Objects{}, err
	}
	r := &reader{Objects: Objects{complete: true, defaultNamespace: namespace, unread: sets.New[schema.GroupKind]()}, client: c, namespace: namespace, asked: asked}
	r.view = sync.OnceValues(func() (fleetview.View, error) { return fleetview.Read(ctx, lookup.Interactive(config), namespace) })
	for _, read := range []func(context.Context) error{r.readSources, r.readClusterPlans, r.readClusters, r.readClusterFreezes, r.readBindings, r.readCalendars, r.readWorkloads} {
		if err := read(ctx); err != nil {
			return Objects{}, err
		}
	}
	return r.Objects, nil
}

func (r *reader) list(ctx context.Context, kind schema.GroupKind) ([]unstructured.Unstructured, error) {
	mappings, err := lookup.Mappings(r.client.RESTMapper(), kind)
	var objects unstructured.UnstructuredList
	if err == nil {
		objects.SetGroupVersionKind(mappings[0].GroupVersionKind)
		err = r.client.List(ctx, &objects, client.InNamespace(r.namespace))
	}
	if err == nil || meta.IsNoMatchError(err) {
		return objects.Items, err
	}
	r.unread.Insert(kind)
	if r.asked != nil && r.asked.GroupVersionKind().GroupKind() == kind {
		return []unstructured.Unstructured{*r.asked}, err
	}
	return nil, err
}

// readKind takes in the objects of a kind. If the user may not list them, it notes what follows from that, unless that is empty.
func (r *reader) readKind(ctx context.Context, kind schema.GroupKind, consequence string) (served bool, err error) {
	objects, err := r.list(ctx, kind)
	switch {
	case meta.IsNoMatchError(err):
		return false, nil
	case apierrors.IsForbidden(err) && consequence != "":
		r.notef("You may not list %ss, so %s", kind.Kind, consequence)
	case err != nil && !apierrors.IsForbidden(err):
		return true, fmt.Errorf("reading %ss: %w", kind.Kind, err)
	}
	for i := range objects {
		if err := r.add(&objects[i], false); err != nil {
			return true, fmt.Errorf("reading %s %s: %w", kind.Kind, objects[i].GetName(), err)
		}
	}
	return true, nil
}

func (r *reader) readSources(ctx context.Context) error {
	for _, kind := range []schema.GroupKind{
		planKind.GroupKind(), cronKind.GroupKind(), cronHPAKind.GroupKind(), targets.FederatedHPA, targets.HPA, pinKind.GroupKind(), freezeKind.GroupKind(),
	} {
		served, err := r.readKind(ctx, kind, "they are not taken into account")
		if err != nil {
			return err
		}
		if !served && kind == planKind.GroupKind() {
			return errors.New("this API server does not have Tideway's kinds; check the kubeconfig, or forecast a file with -f")
		}
	}
	return nil
}

// readClusterPlans sees to it that an edit counts before the controller has passed it on. A team may not read the ClusterScalingPlans,
// and misses nothing else by that, since its namespace has a ScalingPlan for each.
func (r *reader) readClusterPlans(ctx context.Context) error {
	_, err := r.readKind(ctx, clusterPlanKind.GroupKind(), "")
	r.unread.Delete(clusterPlanKind.GroupKind())
	if err != nil || len(r.ClusterPlans) == 0 {
		return err
	}
	var namespace corev1.Namespace
	err = r.client.Get(ctx, client.ObjectKey{Name: r.namespace}, &namespace)
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		r.ClusterPlans = nil
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the Namespace: %w", err)
	}
	r.Namespaces = map[string]map[string]string{r.namespace: namespace.Labels}
	r.Objects = r.withKeptPlans()
	return nil
}

func (r *reader) readClusters(ctx context.Context) error {
	served, err := r.readKind(ctx, clusterKind.GroupKind(), "")
	r.Standalone = !served
	if err != nil || !r.unread.Has(clusterKind.GroupKind()) {
		return err
	}
	if !r.hasPerCluster() {
		r.unread.Delete(clusterKind.GroupKind())
		return nil
	}
	view, err := r.view()
	if err != nil {
		r.notef("You may not list Clusters, so perCluster windows are shown for each cluster, in the plan's zone%s", r.whyNoView())
		return ctx.Err()
	}
	r.unread.Delete(clusterKind.GroupKind())
	for i := range view.Clusters {
		r.Clusters = append(r.Clusters, &view.Clusters[i])
	}
	return nil
}

func (r *reader) readClusterFreezes(ctx context.Context) error {
	kind := clusterFreezeKind.GroupKind()
	if _, err := r.readKind(ctx, kind, ""); err != nil || !r.unread.Has(kind) {
		return err
	}
	r.unread.Delete(kind)
	view, err := r.view()
	if err != nil {
		r.notef("You may not list ClusterScalingFreezes, so they are not taken into account%s", r.whyNoView())
		return ctx.Err()
	}
	for i := range view.Freezes {
		r.Freezes = append(r.Freezes, Freeze{Freeze: replicas.FreezeOf(&view.Freezes[i], view.Freezes[i].Spec)})
	}
	return nil
}

func (r *reader) hasPerCluster() bool {
	return slices.ContainsFunc(r.Plans, func(plan windows.Plan) bool { return windows.HasPerCluster(&plan) })
}

// readBindings finds out where each workload is placed, since a perCluster window acts only there.
func (r *reader) readBindings(ctx context.Context) error {
	if r.Standalone || !r.hasPerCluster() {
		return nil
	}
	objects, err := r.list(ctx, bindingKind)
	if apierrors.IsForbidden(err) {
		r.notef("You may not list ResourceBindings, so perCluster windows are also shown for clusters that a workload is not placed in")
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading ResourceBindings: %w", err)
	}
	r.placed = map[model.Ref]sets.Set[string]{}
	for _, object := range objects {
		var binding bindings.Binding
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &binding); err != nil {
			return fmt.Errorf("reading ResourceBinding %s: %w", object.GetName(), err)
		}
		clusters := sets.New[string]()
		for _, target := range binding.Spec.Clusters {
			clusters.Insert(target.Name)
		}
		r.placed[bindings.Ref(&binding)] = clusters
	}
	return nil
}

// whyNoView ends a note on what the fleet view would have had. A standalone cluster never has one.
func (r *reader) whyNoView() string {
	if r.Standalone {
		return ""
	}
	_, err := r.view()
	return fmt.Sprintf(". The fleet view is missing too, since %v", err)
}

// readCalendars takes one that the user cannot have in any way for empty, since its plan is not at fault.
func (r *reader) readCalendars(ctx context.Context) error {
	names := sets.New[string]()
	for _, plan := range r.Plans {
		for _, window := range plan.Spec.Windows {
			if window.Except != nil {
				names.Insert(window.Except.Calendars...)
			}
		}
	}
	if names.Len() == 0 {
		return nil
	}
	if _, err := r.readKind(ctx, calendarKind.GroupKind(), ""); err != nil || !r.unread.Has(calendarKind.GroupKind()) {
		return err
	}
	if view, err := r.view(); err == nil {
		r.unread.Delete(calendarKind.GroupKind())
		r.Calendars = view.Calendars
		return nil
	}
	for _, name := range sets.List(names) {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(calendarKind)
		err := r.client.Get(ctx, client.ObjectKey{Name: name}, object)
		if apierrors.IsForbidden(err) {
			r.notef("You may not read Calendar %s, so windows are shown as opening on its dates too%s", name, r.whyNoView())
			empty := scalingv1alpha1.Calendar{}
			empty.Name = name
			r.Calendars = append(r.Calendars, empty)
		} else if err == nil {
			if err := r.add(object, false); err != nil {
				return fmt.Errorf("reading Calendar %s: %w", name, err)
			}
		}
	}
	return ctx.Err()
}

// readWorkloads goes on after any failure, since one plan may name a kind whose API is broken.
func (r *reader) readWorkloads(ctx context.Context) error {
	kinds := sets.New[schema.GroupKind]()
	for _, plan := range r.Plans {
		for _, target := range plan.Spec.Targets {
			kinds.Insert(windows.KindOf(target))
		}
	}
	for _, object := range r.Crons {
		kinds.Insert(targets.Of(object).GroupKind)
	}
	for i := range r.Pins {
		kinds.Insert(targets.Of(&r.Pins[i]).GroupKind)
	}
	for _, autoscaler := range r.Autoscalers {
		kinds.Insert(autoscaler.Target.GroupKind)
	}
	if r.asked != nil && r.unread.Len() > 0 && !slices.Contains(sourceKinds, r.asked.GroupVersionKind()) {
		kinds.Insert(r.asked.GroupVersionKind().GroupKind())
	}
	sorted := kinds.Delete(targets.FederatedHPA, targets.HPA).UnsortedList()
	slices.SortFunc(sorted, func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
	for _, kind := range sorted {
		objects, err := r.list(ctx, kind)
		if apierrors.IsForbidden(err) && len(objects) == 0 {
			r.notef("You may not list %ss, so they are left out", kind.Kind)
		} else if err != nil && !meta.IsNoMatchError(err) && len(objects) == 0 {
			r.notef("%ss are left out, since they cannot be read: %v", kind.Kind, err)
		}
		for i := range objects {
			if err := r.addWorkload(ctx, &objects[i]); err != nil {
				r.notef("%s is left out, since its count cannot be read: %v", model.RefOf(&objects[i]), err)
			}
		}
	}
	return ctx.Err()
}

// addWorkload passes over an object that has no count.
func (r *reader) addWorkload(ctx context.Context, object *unstructured.Unstructured) error {
	if kind := object.GroupVersionKind().GroupKind(); kind.Group == "apps" || kind == windows.CronJobKind {
		return r.add(object, false)
	}
	// Only its scale says where a custom kind has its count.
	scale := &unstructured.Unstructured{}
	scale.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
	if err := r.client.SubResource("scale").Get(ctx, object, scale); err != nil {
		return client.IgnoreNotFound(err)
	}
	count, _, _ := unstructured.NestedInt64(scale.Object, "spec", "replicas")
	r.Workloads = append(r.Workloads, WorkloadOf(object, int32(count)))
	return nil
}
