package overview

import (
	"cmp"
	"slices"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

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
	scalers  map[model.Ref][]*object
	bindings map[model.Ref]*bindings.Binding
	// pins are by target.
	pins map[model.Ref][]scalingv1alpha1.ScalingPin
	// rollouts are by template.
	rollouts map[model.Ref]*rolloutv1alpha1.StagedRollout
	// bindingWritten is when each template's binding last changed.
	bindingWritten map[model.Ref]time.Time
	clusters       []*clusterv1alpha1.Cluster
	calendars      []scalingv1alpha1.Calendar
	// These are by namespace.
	plans     map[string][]windows.Plan
	watchdogs map[string][]scalingv1alpha1.Watchdog
	policies  map[string][]*policy.Policy
	freezes   map[string][]Freeze
}

func newSnapshot(hub Hub) *snapshot {
	return &snapshot{
		hub: hub, limited: map[schema.GroupKind]string{}, all: map[model.Ref]*object{}, scalers: map[model.Ref][]*object{},
		bindings: map[model.Ref]*bindings.Binding{}, bindingWritten: map[model.Ref]time.Time{}, plans: map[string][]windows.Plan{},
		watchdogs: map[string][]scalingv1alpha1.Watchdog{}, policies: map[string][]*policy.Policy{},
		rollouts: map[model.Ref]*rolloutv1alpha1.StagedRollout{}, pins: map[model.Ref][]scalingv1alpha1.ScalingPin{}, freezes: map[string][]Freeze{},
	}
}

func (s *snapshot) add(o *object) {
	s.all[o.ref] = o
	switch namespace := o.ref.Namespace; typed := o.Object.(type) {
	case *autoscalingv1alpha1.CronFederatedHPA, *autoscalingv1alpha1.FederatedHPA, *autoscalingv2.HorizontalPodAutoscaler:
		s.scalers[targets.Of(typed)] = append(s.scalers[targets.Of(typed)], o)
	case *bindings.Binding:
		s.bindings[bindings.Ref(typed)] = typed
		s.bindingWritten[bindings.Ref(typed)] = o.written
	case *rolloutv1alpha1.StagedRollout:
		s.addRollout(typed)
	case *clusterv1alpha1.Cluster:
		s.clusters = append(s.clusters, typed)
	case *scalingv1alpha1.Calendar:
		s.calendars = append(s.calendars, *typed)
	case *windows.Plan:
		s.plans[namespace] = append(s.plans[namespace], *typed)
	case *scalingv1alpha1.Watchdog:
		s.watchdogs[namespace] = append(s.watchdogs[namespace], *typed)
	case *scalingv1alpha1.ScalingPin:
		s.pins[targets.Of(typed)] = append(s.pins[targets.Of(typed)], *typed)
	case *scalingv1alpha1.ScalingFreeze:
		s.addFreeze(o, typed.Spec)
	case *scalingv1alpha1.ClusterScalingFreeze:
		s.addFreeze(o, typed.Spec)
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
	for _, list := range s.pins {
		slices.SortFunc(list, func(a, b scalingv1alpha1.ScalingPin) int { return cmp.Compare(a.Name, b.Name) })
	}
	for _, list := range s.freezes {
		slices.SortFunc(list, Freeze.compare)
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
		Binding: s.bindings[o.ref], Plans: s.plans[namespace], Watchdogs: s.watchdogs[namespace], Pins: s.pins[o.ref], Freezes: s.freezesIn(namespace),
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
	if s.bindingsHidden(namespace) {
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

// bindingsHidden takes an empty namespace for the templates that have none.
func (s *snapshot) bindingsHidden(namespace string) bool {
	if namespace == "" {
		return s.hidden(clusterBindingKind, "")
	}
	return s.hidden(bindingKind, namespace)
}
