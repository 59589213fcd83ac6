package dispatch

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	workv1alpha1 "github.com/tideway-io/tideway/apis/work/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/kube/script"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// WorkResource is where Works are served.
var WorkResource = workv1alpha1.GroupVersion.WithResource("works")

var (
	unfitForNames = regexp.MustCompile(`[^a-z0-9]+`)
)

// workName is readable, and differs for any two templates.
func workName(ref model.Ref) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", ref.GroupKind.Group, ref.GroupKind.Kind, ref.Namespace, ref.Name))
	stem := unfitForNames.ReplaceAllString(strings.ToLower(ref.Name+"-"+ref.GroupKind.Kind), "-")
	return strings.TrimLeft(fmt.Sprintf("%.200s-%x", stem, sum[:8]), "-")
}

// decodeWork leaves out a status that cannot be read, so that the agent's next one replaces it.
func decodeWork(object *unstructured.Unstructured) *workv1alpha1.Work {
	work := &workv1alpha1.Work{}
	object.SetManagedFields(nil)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, work) != nil {
		delete(object.Object, "status")
		*work = workv1alpha1.Work{}
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, work) // the schema has checked the rest
	}
	return work
}

func encodeWork(work *workv1alpha1.Work) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(work)
	object := &unstructured.Unstructured{Object: fields}
	object.SetGroupVersionKind(workv1alpha1.GroupVersion.WithKind("Work"))
	return object, err
}

// refOf says which template a Work is for. It is not ours if the hub would have given it another name.
func refOf(name string, order workv1alpha1.Order) (ref model.Ref, ours bool) {
	ref = model.NewRef(order.APIVersion, order.Kind, order.Namespace, order.Name)
	return ref, order.Action != "" && name == workName(ref)
}

func orderOf(plan *delivery.Plan, target delivery.Target) workv1alpha1.Order {
	order := workv1alpha1.Order{
		Action: target.Action.InWork(), APIVersion: plan.GVK.GroupVersion().String(), Kind: plan.GVK.Kind, Namespace: plan.Ref.Namespace, Name: plan.Ref.Name,
		ReplicasPath: strings.Join(plan.ReplicasPath, "."), Guarded: target.Guarded, ReportWhole: plan.NeedsWhole(),
		Cause: string(target.Cause), UndoWindows: target.UndoWindows,
	}
	if m := target.Manifest; target.Action == delivery.Apply {
		order.Hash, order.Overwrite, order.RetainsReplicas = m.Hash.String(), m.Overwrite, m.Retained != nil
		if plan.Rules.Has(interpreter.Retain) {
			order.Retention = plan.Rules.Scripts[interpreter.Retain][0]
		}
	}
	return order
}

func specOf(plan *delivery.Plan, target delivery.Target) workv1alpha1.WorkSpec {
	spec := workv1alpha1.WorkSpec{Order: orderOf(plan, target)}
	switch target.Action {
	case delivery.Apply:
		spec.Workload.Manifests = []runtime.RawExtension{{Raw: target.Manifest.JSON}}
	case delivery.Freeze:
		spec.SuspendDispatching = new(true)
	}
	return spec
}

// digestOf is the same for a spec before and after it was stored, because manifests are encoded with sorted keys.
func digestOf(spec workv1alpha1.WorkSpec) [sha256.Size]byte {
	text, _ := json.Marshal(spec) // its manifests were encoded by us
	return sha256.Sum256(text)
}

func pathOf(order workv1alpha1.Order) []string {
	if order.ReplicasPath == "" {
		return nil
	}
	return strings.Split(order.ReplicasPath, ".")
}

// planOf is the agent's reading of a Work. Its Origin has the Work's UID and generation.
func planOf(work *workv1alpha1.Work, cluster string, runner *script.Runner) (*delivery.Plan, error) {
	order := work.Spec.Order
	ref, ours := refOf(work.Name, order)
	if !ours {
		return nil, fmt.Errorf("the hub did not write this Work, so it is not applied; propagate the object to %s with a policy", cluster)
	}
	plan := &delivery.Plan{
		Ref: ref, GVK: schema.FromAPIVersionAndKind(order.APIVersion, order.Kind), ReplicasPath: pathOf(order),
		Rules: interpreter.Retaining(order.Retention, runner), ReportWhole: order.ReportWhole, Origin: delivery.Origin{Template: work.UID, Generation: work.Generation},
	}
	target := delivery.Target{Action: delivery.ActionOf(order), Cause: departure.Cause(order.Cause), Guarded: order.Guarded, UndoWindows: order.UndoWindows}
	if target.Action < 0 {
		return nil, fmt.Errorf("this agent does not know the action %s; upgrade it", order.Action)
	}
	if target.Action == delivery.Apply {
		object, manifests := &unstructured.Unstructured{}, work.Spec.Workload.Manifests
		if len(manifests) != 1 || json.Unmarshal(manifests[0].Raw, &object.Object) != nil || model.RefOf(object) != ref {
			return nil, fmt.Errorf("spec.workload.manifests must hold %s and nothing else", ref)
		}
		m := render.Manifest{JSON: manifests[0].Raw, Hash: render.ParseHash(order.Hash), Overwrite: order.Overwrite}
		if order.RetainsReplicas {
			m.Retained = plan.ReplicasPath
		}
		target.Manifest = render.Restore(m, object, plan.ReplicasPath, plan.Rules.Hooks())
	}
	plan.Targets = map[string]delivery.Target{cluster: target}
	return plan, nil
}

// describe leaves out the version of a copy that the hub never patches, since each new one would be a write.
func describeCopy(c *delivery.Copy, whole bool) *workv1alpha1.Copy {
	described := &workv1alpha1.Copy{
		UID: c.UID, Generation: c.Generation, Hash: c.Hash.String(), Membership: c.Membership,
		Replicas: c.Count, FirstOrdinal: c.FirstOrdinal, HeldBy: c.HeldBy, SavedReplicas: c.Saved, IgnoresWatchdogs: c.Ignored, Lowered: c.Lowered,
	}
	if c.Count != nil {
		described.ResourceVersion = c.ResourceVersion
	}
	if whole && c.Whole != nil {
		described.Object = &runtime.RawExtension{Raw: c.Whole}
	}
	return described
}

// reportedCopy is the reverse of describe, and nil if the member has no copy.
func reportedCopy(status workv1alpha1.WorkStatus, hub string) *delivery.Copy {
	r := status.Report.Copy
	if r == nil {
		return nil
	}
	c := &delivery.Copy{Generation: r.Generation, Hub: hub, Labelled: true, Lowered: r.Lowered, Membership: r.Membership, Hash: render.ParseHash(r.Hash), Instance: replicas.Instance{
		UID: r.UID, ResourceVersion: r.ResourceVersion, Count: r.Replicas, FirstOrdinal: r.FirstOrdinal, HeldBy: r.HeldBy, Saved: r.SavedReplicas, Ignored: r.IgnoresWatchdogs,
	}}
	if r.Object != nil {
		c.Whole = r.Object.Raw
	}
	if len(status.ManifestStatuses) > 0 && status.ManifestStatuses[0].Status != nil {
		c.Status = status.ManifestStatuses[0].Status.Raw
	}
	return c
}
