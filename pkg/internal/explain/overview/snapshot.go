package overview

import (
	"cmp"
	"slices"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

var types = scheme.New()

// object is what is kept of one that is watched.
type object struct {
	ref        model.Ref
	conditions []metav1.Condition
	// written is when it or its status last changed, if the server has recorded that.
	written time.Time
	// Object is unstructured for a workload or a CronJob, and typed otherwise. A CronHPA has the form of a CronFederatedHPA.
	client.Object
	kind model.Kind
}

func convert(u *unstructured.Unstructured, kind model.Kind) *object {
	o := &object{ref: model.RefOf(u), Object: u, kind: kind}
	decode := func(fields map[string]any, into any) {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, into) // the server has checked the schema, and what fits is kept
	}
	var status policyv1alpha1.PolicyStatus
	fields, _ := u.Object["status"].(map[string]any)
	decode(fields, &status)
	o.conditions = status.Conditions

	// Of the largest part of the metadata, only who set the count matters, and the time of the last write.
	var managers []metav1.ManagedFieldsEntry
	if kind.Scalable {
		o.written = lastWrite(u)
		for _, name := range replicas.Managers(u) {
			managers = append(managers, metav1.ManagedFieldsEntry{Manager: name, Subresource: "scale"})
		}
	}
	u.SetManagedFields(managers)
	unstructured.RemoveNestedField(u.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)

	if typed, err := types.New(scheme.Direct(u.GroupVersionKind())); err == nil && !kind.Scalable && o.ref.GroupKind != windows.CronJobKind {
		decode(u.Object, typed)
		o.Object = typed.(client.Object)
	}
	switch typed := o.Object.(type) {
	case *extensionsv1.CronHPA:
		o.Object = rules.FromCronHPA(typed, "")
	case *workv1alpha2.ClusterResourceBinding:
		o.Object = bindings.From(typed)
	case *policyv1alpha1.ClusterPropagationPolicy:
		o.Object = (*policy.Policy)(typed)
	}
	return o
}

func lastWrite(u *unstructured.Unstructured) (last time.Time) {
	field, _, _ := unstructured.NestedFieldNoCopy(u.Object, "metadata", "managedFields")
	entries, _ := field.([]any)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		text, _ := fields["time"].(string)
		if at, err := time.Parse(time.RFC3339, text); err == nil && at.After(last) {
			last = at
		}
	}
	return last
}

// names returns the kinds that an object scales or places.
func (o *object) names() (kinds []schema.GroupKind) {
	switch typed := o.Object.(type) {
	case *autoscalingv1alpha1.CronFederatedHPA, *autoscalingv1alpha1.FederatedHPA, *autoscalingv2.HorizontalPodAutoscaler:
		kinds = append(kinds, targets.Of(typed).GroupKind)
	case *bindings.Binding:
		kinds = append(kinds, bindings.Ref(typed).GroupKind)
	case *windows.Plan:
		for _, target := range typed.Spec.Targets {
			kinds = append(kinds, windows.KindOf(target))
		}
	case *scalingv1alpha1.Watchdog:
		for _, ref := range targets.Dependents(typed) {
			kinds = append(kinds, ref.GroupKind)
		}
	}
	return kinds
}

// snapshot is everything that was read, indexed so that one workload's facts cost little to gather.
type snapshot struct {
	hub Hub
	// limited has the kinds that the caller may read in just one namespace, or with an empty one, nowhere.
	limited map[schema.GroupKind]string
	// everywhere is true if some kind is read in all namespaces.
	everywhere bool
	// viewed is true if the clusters are those of the fleet view. noView says why that is missing, if it was needed.
	viewed bool
	noView string
	notes  []string

	all map[model.Ref]*object
	// scalers are the cron rules and autoscalers by target.
	scalers   map[model.Ref][]*object
	bindings  map[model.Ref]*bindings.Binding
	clusters  []*clusterv1alpha1.Cluster
	calendars []scalingv1alpha1.Calendar
	// These are by namespace.
	plans     map[string][]windows.Plan
	watchdogs map[string][]scalingv1alpha1.Watchdog
	policies  map[string][]*policy.Policy
}

func newSnapshot(hub Hub) *snapshot {
	return &snapshot{
		hub: hub, limited: map[schema.GroupKind]string{}, all: map[model.Ref]*object{}, scalers: map[model.Ref][]*object{},
		bindings: map[model.Ref]*bindings.Binding{}, plans: map[string][]windows.Plan{},
		watchdogs: map[string][]scalingv1alpha1.Watchdog{}, policies: map[string][]*policy.Policy{},
	}
}

func (s *snapshot) add(o *object) {
	s.all[o.ref] = o
	switch namespace := o.ref.Namespace; typed := o.Object.(type) {
	case *autoscalingv1alpha1.CronFederatedHPA, *autoscalingv1alpha1.FederatedHPA, *autoscalingv2.HorizontalPodAutoscaler:
		s.scalers[targets.Of(typed)] = append(s.scalers[targets.Of(typed)], o)
	case *bindings.Binding:
		s.bindings[bindings.Ref(typed)] = typed
	case *clusterv1alpha1.Cluster:
		s.clusters = append(s.clusters, typed)
	case *scalingv1alpha1.Calendar:
		s.calendars = append(s.calendars, *typed)
	case *windows.Plan:
		s.plans[namespace] = append(s.plans[namespace], *typed)
	case *scalingv1alpha1.Watchdog:
		s.watchdogs[namespace] = append(s.watchdogs[namespace], *typed)
	case *policy.Policy:
		s.policies[namespace] = append(s.policies[namespace], typed)
	}
}

// sort gives everything the order of a list from the server, which decides ties.
func (s *snapshot) sort() {
	slices.Sort(s.notes)
	slices.SortFunc(s.clusters, func(a, b *clusterv1alpha1.Cluster) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(s.calendars, func(a, b scalingv1alpha1.Calendar) int { return cmp.Compare(a.Name, b.Name) })
	for _, list := range s.scalers {
		slices.SortFunc(list, func(a, b *object) int { return nameOf(a.ref).compare(nameOf(b.ref)) })
	}
	for _, list := range s.plans {
		slices.SortFunc(list, func(a, b windows.Plan) int { return cmp.Compare(a.Name, b.Name) })
	}
	for _, list := range s.watchdogs {
		slices.SortFunc(list, func(a, b scalingv1alpha1.Watchdog) int { return cmp.Compare(a.Name, b.Name) })
	}
	for _, list := range s.policies {
		slices.SortFunc(list, func(a, b *policy.Policy) int { return cmp.Compare(a.Name, b.Name) })
	}
}

// facts are those that tidectl why would read, less what cannot bear on the workload.
func (s *snapshot) facts(o *object) why.Facts {
	u, namespace := o.Object.(*unstructured.Unstructured), o.ref.Namespace
	f := why.Facts{
		Object: lookup.Object{Unstructured: u, Versions: o.kind.Versions}, Hub: !s.hub.Standalone, Clusters: s.clusters,
		Binding: s.bindings[o.ref], Plans: s.plans[namespace], Watchdogs: s.watchdogs[namespace],
	}
	if count := render.Totals(u, o.kind.ReplicasPath).Replicas; o.kind.Scalable && count != nil {
		f.Object.Scale = &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: *count}}
	}
	if f.Hub && policy.ClaimOn(u) == (policy.Claim{}) {
		if f.Policies = s.policies[""]; namespace != "" {
			f.Policies = slices.Concat(s.policies[namespace], f.Policies)
		}
	}
	for _, scaler := range s.scalersOf(o.ref) {
		switch typed := scaler.Object.(type) {
		case *autoscalingv1alpha1.CronFederatedHPA:
			f.Crons = append(f.Crons, typed)
		case *autoscalingv1alpha1.FederatedHPA:
			f.FederatedHPAs = append(f.FederatedHPAs, *typed)
		case *autoscalingv2.HorizontalPodAutoscaler:
			if f.HPAs = append(f.HPAs, *typed); s.bindings[scaler.ref] != nil {
				f.BoundHPAs = append(f.BoundHPAs, typed.Name)
			}
		}
	}
	if s.hidden(bindingKind, namespace) {
		f.Unread = []string{why.Bindings}
	}
	return f
}

// scalersOf includes the rules on a workload's autoscalers.
func (s *snapshot) scalersOf(ref model.Ref) []*object {
	scalers := slices.Clone(s.scalers[ref])
	for _, scaler := range s.scalers[ref] {
		if targets.HasBounds(scaler.ref.GroupKind) {
			scalers = append(scalers, s.scalers[scaler.ref]...)
		}
	}
	return scalers
}
