package scaling

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

func (r *reconciler) onPlan(change queue.Change[*windows.Plan]) {
	moved := windows.Moved(change.Old, change.New)
	r.queue.Push(change.Priority, moved...)
	if r.Dispatcher != nil || moved == nil && !change.Edited() {
		return
	}
	go func() { // a handler must not wait for a cache
		var hpas autoscalingv2.HorizontalPodAutoscalerList
		_ = r.cache.List(r.lifetime, &hpas, client.InNamespace(change.Object.Namespace), client.UnsafeDisableDeepCopy) // it fails only at shutdown
		for _, hpa := range hpas.Items {
			r.queue.Push(change.Priority, model.Ref{GroupKind: targets.HPA, Namespace: hpa.Namespace, Name: hpa.Name})
		}
	}()
}

// planned says whether a plan may bear on the target, without loading that.
func (p *pass) planned() bool {
	return slices.ContainsFunc(p.plans, func(plan windows.Plan) bool {
		return p.ref.GroupKind == targets.HPA && p.Dispatcher == nil ||
			slices.ContainsFunc(plan.Status.Targets, func(target scalingv1alpha1.TargetStatus) bool { return windows.RefOf(&plan, target) == p.ref })
	})
}

// consultPlans finds the window in force. A workload that has an autoscaler of Kubernetes' own only sleeps by it: that
// autoscaler gets the bounds, here or in the members.
func (p *pass) consultPlans(ctx context.Context) error {
	if p.target == nil || len(p.plans) == 0 || p.links.isCopy(p.target.object) {
		return nil
	}
	if p.ref.GroupKind == targets.HPA {
		named, _, _ := unstructured.NestedStringMap(p.target.object.Object, "spec", "scaleTargetRef")
		workload, _, err := loadTarget(ctx, p.Store, model.NewRef(named["apiVersion"], named["kind"], p.ref.Namespace, named["name"]))
		if workload != nil && p.Dispatcher == nil {
			p.window = windows.Resolve(p.plans, workload.object).Fleet()
		}
		return err
	}
	limits := windows.Resolve(p.plans, p.target.object)
	p.window = limits.Fleet()
	p.in.Record, p.recovered = limits.Recover(p.in.Record, p.ref, p.target.instance().Count)
	var hpas autoscalingv2.HorizontalPodAutoscalerList
	err := sources.Find(ctx, p.cache, p.ref, &hpas)
	if p.agreement != nil || p.Dispatcher == nil && len(hpas.Items) > 0 {
		p.window = p.window.Asleep()
	}
	return err
}

// contest notes somebody who keeps putting the count back, and in the end leaves it to them. On a hub the binding still
// keeps to the window.
func (p *pass) contest(ctx context.Context) {
	rival, reverted := p.in.Rival(p.window)
	if reverted {
		// Only managedFields, which are not cached, say who it was.
		live, err := p.dynamic.Resource(p.target.kind.Resource).Namespace(p.ref.Namespace).Get(ctx, p.ref.Name, metav1.GetOptions{})
		if err == nil {
			rival.Manager = strings.Join(slices.DeleteFunc(replicas.Managers(live), func(name string) bool { return name == model.FieldManager }), " and ")
		}
	}
	if p.decision.Record.Rival = rival; !rival.Conceded() {
		return
	}
	outcome := "the members keep to the window all the same"
	if p.Dispatcher == nil {
		outcome = "it is left so"
	}
	p.waits = append(p.waits, model.Waitf(replicas.WaitRival, "%s keeps setting the count to %d against %s, and %s; take spec.replicas out of its manifest",
		cmp.Or(rival.Manager, "somebody"), rival.Count, rival.Source, outcome))
	p.window = replicas.Limit{}
}

// suspend is the whole pass over a CronJob.
func (p *pass) suspend(ctx context.Context) error {
	job, err := p.Store.Get(ctx, p.ref)
	if job == nil || p.links.isCopy(job) {
		return err
	}
	window := windows.Resolve(p.plans, job).Fleet()
	suspended, _, _ := unstructured.NestedBool(job.Object, "spec", "suspend")
	by, message := &window.Plan, "suspended by "+window.Source()
	switch ours := job.GetAnnotations()[windows.SuspendedAnnotation] != ""; {
	case window.Sleep && !suspended:
	case !window.Sleep && ours:
		by, message = nil, "resumed, since no window sleeps"
	default:
		return nil
	}
	patch := replicas.Marks{windows.SuspendedAnnotation: by}.Patch(job.GetResourceVersion())
	patch.Object["spec"] = map[string]bool{"suspend": window.Sleep}
	body, err := json.Marshal(patch.Object)
	if err == nil {
		_, err = p.Store.Patch(ctx, p.ref, body)
	}
	if err == nil {
		p.Events.Normal("WindowApplied", message, model.About(job.GroupVersionKind(), job))
	}
	return client.IgnoreNotFound(err)
}
