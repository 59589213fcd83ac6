package binding

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

var (
	noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

	web      = model.NewRef("apps/v1", "Deployment", "shop", "web")
	db       = model.NewRef("apps/v1", "StatefulSet", "shop", "db")
	job      = model.NewRef("batch/v1", "Job", "shop", "report")
	settings = model.NewRef("v1", "ConfigMap", "shop", "settings")
	data     = model.NewRef("v1", "PersistentVolumeClaim", "shop", "data")
	shop     = model.NewRef("v1", "Namespace", "", "shop")

	kinds = []model.Kind{
		kindOf("apps/v1", "Deployment", true), kindOf("apps/v1", "StatefulSet", true), kindOf("batch/v1", "Job", false), kindOf("v1", "ConfigMap", false),
		kindOf("v1", "PersistentVolumeClaim", false), kindOf("v1", "Namespace", false), kindOf("autoscaling/v2", "HorizontalPodAutoscaler", false),
		kindOf("policy/v1", "PodDisruptionBudget", false), kindOf("batch/v1", "CronJob", false),
	}
)

func kindOf(apiVersion, name string, scalable bool) model.Kind {
	gvk := schema.FromAPIVersionAndKind(apiVersion, name)
	kind := model.Kind{GVK: gvk, Versions: []string{gvk.Version}, Namespaced: name != "Namespace", Scalable: scalable, CountsReady: scalable}
	if scalable {
		kind.ReplicasPath = []string{"spec", "replicas"}
	}
	return kind
}

// hub is a hub with the one namespace shop, and its members. It commits outcomes as the controller does, and checks every
// decision for what must always hold.
type hub struct {
	t   testingT
	now time.Time
	// serial gives UIDs and resource versions.
	serial int

	objects       map[model.Ref]*unstructured.Unstructured
	bindings      map[string]*bindings.Binding
	clusters      map[string]*clusterv1alpha1.Cluster
	surroundings  Surroundings
	freezes       []replicas.Freeze
	lastPlacement *corev1.ConfigMap
	free          map[string]int32
	scripts       scripts
	unserved      bool
	terminating   bool
	// behind is a dependency that the API server has and the cache lacks.
	behind model.Ref

	// copies are by template and cluster. In the clusters that are slow no pod becomes ready.
	copies map[model.Ref]map[string]*delivery.Copy
	slow   sets.Set[string]

	// A restart loses these.
	plans      map[model.Ref]*delivery.Plan
	neverBound map[model.Ref]types.UID
	memory     Memory

	turn time.Time
	// unchecked spares a long history the checks in decide.
	unchecked bool
	// events are their reasons, writes counts patches too, and last is the latest outcome.
	events      []string
	asked       []Questions
	writes      int
	freezeReads int
	last        Outcome
}

type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

// scripts answer by the function's name.
type scripts map[string]func() ([]any, error)

func (s scripts) Call(_, function string, _ ...any) ([]any, error) { return s[function]() }

// newHub has the Ready members a and b.
func newHub(t testingT) *hub {
	h := &hub{
		t: t, now: noon, objects: map[model.Ref]*unstructured.Unstructured{}, bindings: map[string]*bindings.Binding{},
		clusters: map[string]*clusterv1alpha1.Cluster{}, free: map[string]int32{}, copies: map[model.Ref]map[string]*delivery.Copy{}, slow: sets.New[string](),
	}
	h.surroundings.Namespace = build.Object("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	return h.restart().join("a").join("b")
}

func (h *hub) next() string {
	h.serial++
	return strconv.Itoa(h.serial)
}

func (h *hub) restart() *hub {
	h.plans, h.neverBound, h.memory = map[model.Ref]*delivery.Plan{}, map[model.Ref]types.UID{}, Memory{}
	return h
}

func (h *hub) after(d time.Duration) *hub {
	h.now = h.now.Add(d)
	return h
}

func (h *hub) join(name string) *hub {
	cluster := build.Cluster(name).Obj()
	cluster.UID, cluster.Status.APIEnablements = types.UID(h.next()), nil
	served := map[string][]clusterv1alpha1.APIResource{}
	for _, kind := range kinds {
		version := kind.GVK.GroupVersion().String()
		served[version] = append(served[version], clusterv1alpha1.APIResource{Kind: kind.GVK.Kind})
	}
	for version, resources := range served {
		cluster.Status.APIEnablements = append(cluster.Status.APIEnablements, clusterv1alpha1.APIEnablement{GroupVersion: version, Resources: resources})
	}
	h.clusters[name], h.free[name] = cluster, 100
	return h
}

func (h *hub) ready(name string, status metav1.ConditionStatus) *hub {
	h.clusters[name].Status.Conditions[0].Status = status
	return h
}

func (h *hub) isReady(name string) bool { return h.clusters[name] != nil && h.clusters[name].Ready() }

func (h *hub) down(name string) *hub { return h.ready(name, metav1.ConditionFalse) }
func (h *hub) up(name string) *hub   { return h.ready(name, metav1.ConditionTrue) }

// cameBack has a cluster turn Ready now, long after it joined.
func (h *hub) cameBack(name string) *hub {
	h.clusters[name].CreationTimestamp.Time = h.now.Add(-time.Hour)
	h.clusters[name].Status.Conditions[0].LastTransitionTime.Time = h.now
	return h.up(name)
}

// taint replaces a cluster's taints.
func (h *hub) taint(name string, effects ...corev1.TaintEffect) *hub {
	h.clusters[name].Spec.Taints = nil
	for _, effect := range effects {
		h.clusters[name].Spec.Taints = append(h.clusters[name].Spec.Taints, corev1.Taint{Key: "test", Effect: effect, TimeAdded: &metav1.Time{Time: h.now}})
	}
	return h
}

func (h *hub) unjoin(name string, removeWorkloads bool) *hub {
	h.clusters[name].DeletionTimestamp = &metav1.Time{Time: h.now}
	h.clusters[name].Annotations = map[string]string{clusterv1alpha1.RemoveWorkloadsAnnotation: strconv.FormatBool(removeWorkloads)}
	return h
}

// policy creates or edits the policy for one template.
func (h *hub) policy(ref model.Ref, spec string) *hub {
	h.noPolicy(ref)
	p := build.YAML[policy.Policy](fmt.Sprintf("{metadata: {namespace: shop, name: %s, uid: %[1]s}, spec: {resourceSelectors: [{apiVersion: %s, kind: %s, name: %[1]s}], %[4]s}}",
		ref.Name, h.Kind(ref.GroupKind).GVK.GroupVersion(), ref.GroupKind.Kind, spec))
	p.ResourceVersion = h.next()
	h.surroundings.Policies = append(h.surroundings.Policies, &p)
	return h
}

func (h *hub) noPolicy(ref model.Ref) *hub {
	h.surroundings.Policies = slices.DeleteFunc(h.surroundings.Policies, func(p *policy.Policy) bool { return p.Name == ref.Name })
	return h
}

// create makes a template anew, from the fields beside its kind and metadata.
func (h *hub) create(ref model.Ref, fields string) *hub {
	object := build.Object("{" + fields + "}")
	object.SetGroupVersionKind(h.Kind(ref.GroupKind).GVK)
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	object.SetUID(types.UID(h.next()))
	h.objects[ref] = object
	return h.edit(ref, "{spec: {}}")
}

// edit takes a merge patch.
func (h *hub) edit(ref model.Ref, patch string) *hub {
	text, _ := json.Marshal(build.YAML[map[string]any](patch))
	h.patch(ref, text)
	h.objects[ref].SetGeneration(h.objects[ref].GetGeneration() + 1)
	return h
}

func (h *hub) patch(ref model.Ref, patch []byte) {
	text, _ := json.Marshal(h.objects[ref])
	text, err := jsonpatch.MergePatch(text, patch)
	patched := &unstructured.Unstructured{}
	if err := errors.Join(err, patched.UnmarshalJSON(text)); err != nil {
		h.t.Fatalf("patching %s: %v", ref, err)
	}
	patched.SetResourceVersion(h.next())
	h.objects[ref] = patched
}

func (h *hub) scale(ref model.Ref, count int) *hub {
	return h.edit(ref, fmt.Sprintf("{spec: {replicas: %d}}", count))
}

func (h *hub) remove(ref model.Ref) *hub {
	delete(h.objects, ref)
	return h
}

// editBinding is an edit by somebody other than the hub.
func (h *hub) editBinding(ref model.Ref, change func(*bindings.Binding)) *hub {
	b := h.BindingOf(ref).DeepCopy()
	change(b)
	h.write(Write{Update, b})
	return h
}

func (h *hub) deleteBinding(ref model.Ref) *hub {
	h.write(Write{Delete, h.BindingOf(ref).DeepCopy()})
	return h
}

func (h *hub) loseBinding(ref model.Ref) *hub {
	delete(h.bindings, h.BindingOf(ref).Name)
	return h
}

func (h *hub) setRecord(ref model.Ref, text string) *hub {
	return h.editBinding(ref, func(b *bindings.Binding) { b.Annotations[bindings.RecordAnnotation] = text })
}

// ownCount is a member's own change to its copy.
func (h *hub) ownCount(ref model.Ref, cluster string, count int32) *hub {
	h.copies[ref][cluster].Count = &count
	return h
}

func (h *hub) snapshot(ref model.Ref, answers Answers) *Snapshot {
	s := &Snapshot{
		Settings: Settings{Hub: "hub", Scripts: h.scripts, EnforceQuotas: len(h.surroundings.Quotas) > 0}, Ref: ref,
		Fleet: NewFleet(slices.Collect(maps.Values(h.clusters))), Delivery: h.Delivery(ref), Memory: h.memory, Answers: answers, Lookup: h,
	}
	s.Binding, s.FreeName, _ = bindings.Find(ref, func(name string) (*bindings.Binding, error) { return h.bindings[name], nil })
	if temporary := h.bindings[bindings.TemporaryName(ref)]; temporary != s.Binding {
		s.Temporary = temporary
	}
	if !h.unserved {
		s.Kind, s.Served, s.Template = h.Kind(ref.GroupKind), true, h.objects[ref]
	}
	if s.Template != nil {
		s.Surroundings, s.NeverBound = h.surroundings, h.neverBound[ref] == s.Template.GetUID()
	} else if ref == shop {
		s.NamespaceHolders = map[string]types.UID{}
		for cluster, held := range h.copies[ref] {
			if h.isReady(cluster) {
				s.NamespaceHolders[cluster] = held.Membership
			}
		}
	}
	return s
}

// decide fails if Decide modifies its snapshot, or does not give the same outcome twice.
func (h *hub) decide(s *Snapshot) Outcome {
	if h.unchecked {
		return Decide(s, h.now)
	}
	encode := func(values ...any) string {
		text, err := json.Marshal(values)
		if err != nil {
			h.t.Fatalf("encoding: %v", err)
		}
		return string(text)
	}
	before := encode(s.Template, h.bindings, s.Surroundings, h.clusters)
	first, second := Decide(s, h.now), Decide(s, h.now)
	if after := encode(s.Template, h.bindings, s.Surroundings, h.clusters); after != before {
		h.t.Fatalf("the snapshot was %s, and is %s", before, after)
	}
	if a, b := encode(first), encode(second); a != b {
		h.t.Fatalf("one snapshot gave %s and %s", a, b)
	}
	return first
}

// pass is one reconcile.
func (h *hub) pass(ref model.Ref) *hub {
	answers := Answers{NamespaceTerminating: h.terminating}
	for range 10 {
		s := h.snapshot(ref, answers)
		h.last = h.decide(s)
		if h.last.Ask.Any() {
			answers = h.answer(ref, h.last.Ask, answers)
			continue
		}
		h.commit(s, h.last)
		if !h.last.Again {
			return h
		}
	}
	h.t.Fatalf("the pass over %s does not end", ref)
	return h
}

func (h *hub) answer(ref model.Ref, ask Questions, answers Answers) Answers {
	h.asked = append(h.asked, ask)
	for _, barrier := range ask.Barriers {
		if barrier.Template == shop {
			h.memory.ConfirmedAllowed = barrier
		}
		if barrier.Optional && barrier.Template == h.behind {
			answers.Behind = append(answers.Behind, barrier)
		} else {
			answers.Passed = append(answers.Passed, barrier)
		}
	}
	answers.Exclusive = answers.Exclusive || ask.Exclusive
	if ask.WholeTemplate {
		answers.WholeTemplate = h.objects[ref]
	}
	if ask.LastPlacement {
		answers.LastPlacement, answers.LastPlacementRead = h.lastPlacement, true
	}
	if ask.EvictionTurn {
		answers.EvictionTurn = cmp.Or(h.turn, h.now)
	}
	return answers
}

func (h *hub) commit(s *Snapshot, o Outcome) {
	if o.FirstClaim {
		h.neverBound[s.Ref] = s.Template.GetUID()
	}
	if o.TemplatePatch != nil {
		h.writes++
		h.patch(s.Ref, o.TemplatePatch)
	}
	if o.SaveLastPlacement != nil {
		h.lastPlacement = &corev1.ConfigMap{Data: map[string]string{bindings.LastPlacementKey: o.SaveLastPlacement.String()}}
	}
	for _, w := range o.Writes {
		delete(h.neverBound, s.Ref)
		h.write(w)
		o.Stored(w.Binding)
	}
	if o.DeleteLastPlacement {
		h.lastPlacement = nil
	}
	if o.Plan != nil || o.Forget {
		h.plans[s.Ref] = o.Plan
	}
	for _, event := range o.Events {
		h.events = append(h.events, event.Reason)
	}
}

func (h *hub) write(w Write) {
	b, old := w.Binding, h.bindings[w.Binding.Name]
	switch {
	case w.Verb == Recreate && old != nil:
		return
	case (old == nil) != (w.Verb == Create || w.Verb == Recreate):
		h.t.Fatalf("cannot %s binding %s", w.Verb, b.Name)
	case old == nil:
		b.UID, b.Generation = types.UID(h.next()), 1
	case w.Verb == Delete:
		b.DeletionTimestamp = &metav1.Time{Time: h.now}
	case !equality.Semantic.DeepEqual(old.Spec, b.Spec):
		b.Generation++
	}
	h.writes++
	h.bindings[b.Name] = b.DeepCopy()
	if b.DeletionTimestamp != nil && len(b.Finalizers) == 0 {
		delete(h.bindings, b.Name)
	}
}

// deliver has the Ready members carry the plans out. It says whether any copy changed.
func (h *hub) deliver() (changed bool) {
	for ref, plan := range h.plans {
		if plan == nil {
			continue
		}
		if h.copies[ref] == nil {
			h.copies[ref] = map[string]*delivery.Copy{}
		}
		for cluster, target := range plan.Targets {
			old := h.copies[ref][cluster]
			switch {
			case !h.isReady(cluster):
			case target.Action == delivery.Apply:
				h.copies[ref][cluster] = h.applied(plan, cluster, old)
			case target.Deletes() || target.Action == delivery.Release:
				delete(h.copies[ref], cluster)
			}
			changed = changed || !reflect.DeepEqual(old, h.copies[ref][cluster])
		}
	}
	return changed
}

func (h *hub) applied(plan *delivery.Plan, cluster string, old *delivery.Copy) *delivery.Copy {
	manifest, object := plan.Targets[cluster].Manifest, &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(manifest.JSON()); err != nil {
		h.t.Fatalf("reading a manifest: %v", err)
	}
	held := delivery.CopyOf(object, plan.ReplicasPath)
	if old != nil && manifest.Own {
		held.Count = old.Count
	}
	held.Generation = 1
	if held.Count != nil {
		ready := *held.Count
		if h.slow.Has(cluster) {
			ready = 0
		}
		held.Status = fmt.Appendf(nil, `{"observedGeneration":1,"replicas":%d,"updatedReplicas":%[1]d,"readyReplicas":%d,"availableReplicas":%[2]d}`, *held.Count, ready)
	}
	return held
}

func (h *hub) refs() []model.Ref {
	all := sets.KeySet(h.objects).Union(sets.KeySet(h.plans)).Union(sets.KeySet(h.copies))
	for _, b := range h.bindings {
		all.Insert(bindings.Ref(b))
	}
	return slices.SortedFunc(maps.Keys(all), model.Ref.Compare)
}

// settle goes on until neither the hub nor a member has anything more to do.
func (h *hub) settle() *hub {
	quiet := 0
	for range 30 {
		before := h.writes
		for _, ref := range h.refs() {
			h.pass(ref)
		}
		quiet++
		if h.deliver() || h.writes != before {
			quiet = 0
		}
		if quiet == 3 {
			return h
		}
	}
	h.t.Fatalf("the hub does not settle")
	return h
}

// watch forgets the Events, questions and writes so far.
func (h *hub) watch() *hub {
	h.events, h.asked, h.writes = nil, nil, 0
	return h
}

// orders describes a template's plan, such as "a=2 b:delete(PlacementDropped)".
func (h *hub) orders(ref model.Ref) string {
	plan := h.plans[ref]
	if plan == nil {
		return "no plan"
	}
	var parts []string
	for _, cluster := range slices.Sorted(maps.Keys(plan.Targets)) {
		switch target := plan.Targets[cluster]; {
		case target.Action == delivery.Apply && target.Manifest.Count == nil:
			parts = append(parts, cluster)
		case target.Action == delivery.Apply:
			parts = append(parts, fmt.Sprintf("%s=%d", cluster, target.Share))
		case target.Action == delivery.Freeze:
			parts = append(parts, fmt.Sprintf("%s:freeze(%s)", cluster, target.Why.Reason))
		default:
			parts = append(parts, fmt.Sprintf("%s:%s(%s)", cluster, strings.ToLower(string(target.Action.InWork())), target.Cause))
		}
	}
	return strings.Join(parts, " ")
}

// held describes a template's copies, such as "a=2 b=1".
func (h *hub) held(ref model.Ref) string {
	var parts []string
	for _, cluster := range slices.Sorted(maps.Keys(h.copies[ref])) {
		if count := h.copies[ref][cluster].Count; count != nil {
			cluster = fmt.Sprintf("%s=%d", cluster, *count)
		}
		parts = append(parts, cluster)
	}
	return cmp.Or(strings.Join(parts, " "), "none")
}

func (h *hub) Objects(ref model.Ref) []*unstructured.Unstructured {
	if object := h.objects[ref]; object != nil {
		return []*unstructured.Unstructured{object}
	}
	return nil
}

func (h *hub) Kind(groupKind schema.GroupKind) model.Kind {
	return kinds[slices.IndexFunc(kinds, func(kind model.Kind) bool { return kind.GVK.GroupKind() == groupKind })]
}

func (h *hub) Delivery(ref model.Ref) Delivery {
	plan := h.plans[ref]
	if plan == nil {
		return Delivery{}
	}
	reports := map[string]delivery.Report{}
	for cluster, target := range plan.Targets {
		held := h.copies[ref][cluster]
		report := delivery.Report{State: delivery.Pending, Known: true, Fresh: true, Copy: held}
		switch {
		case !h.isReady(cluster):
			report = delivery.Report{State: delivery.Disconnected}
		case target.Leaving() && held == nil:
			report.State = delivery.Removed
		case held.Has(target.Manifest):
			report.State = delivery.Applied
		case target.Action == delivery.Freeze:
			report.State = delivery.Frozen
		}
		reports[cluster] = report
	}
	return Delivery{Plan: plan, Reports: reports}
}

func (h *hub) BindingOf(ref model.Ref) *bindings.Binding {
	b, _, _ := bindings.Find(ref, func(name string) (*bindings.Binding, error) { return h.bindings[name], nil })
	return b
}

func (h *hub) BindingNamed(name string) *bindings.Binding { return h.bindings[name] }

func (h *hub) Related(relation bindings.Relation) []*bindings.Binding {
	return slices.DeleteFunc(h.AllBindings(), func(b *bindings.Binding) bool { return !slices.Contains(bindings.Relations(b), relation) })
}

func (h *hub) AllBindings() []*bindings.Binding {
	return slices.SortedFunc(maps.Values(h.bindings), func(a, b *bindings.Binding) int { return cmp.Compare(a.Name, b.Name) })
}

func (h *hub) References(*policy.Policy) policy.References { return policy.References{} }

func (h *hub) Overrides(model.Ref) []*override.Policy { return nil }

func (h *hub) Revision(model.Ref, string) []byte { return nil }

func (h *hub) HeldIn(model.Ref) []string { return nil }

func (h *hub) Freezes() []replicas.Freeze {
	h.freezeReads++
	return h.freezes
}

func (h *hub) EditedAt(p *policy.Policy) string { return p.ResourceVersion }

func (h *hub) Free(cluster *clusterv1alpha1.Cluster, _ capacity.Request) int32 {
	return h.free[cluster.Name]
}
