package binding

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/bindings"
	"github.com/tideway-io/tideway/pkg/internal/policy"
	"github.com/tideway-io/tideway/pkg/internal/queue"
	"github.com/tideway-io/tideway/pkg/internal/render"
	"github.com/tideway-io/tideway/pkg/internal/targets"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

const retainLabel = workv1alpha2.RetainReplicasLabel

func (c *Controller) onHPA(change queue.Change[*autoscalingv2.HorizontalPodAutoscaler]) {
	for _, hpa := range []*autoscalingv2.HorizontalPodAutoscaler{change.Old, change.New} {
		if hpa != nil && policy.ClaimOn(hpa) != (policy.Claim{}) {
			c.queue.Push(change.Priority, targets.Of(hpa))
		}
	}
}

// retain labels the target of a propagated HorizontalPodAutoscaler, and takes that label off when the last one goes.
// It runs before each rendering, so a manifest that drops the label resets no member's count.
func (p *pass) retain(ctx context.Context) error {
	if !p.kind.Scalable || !p.kind.Namespaced {
		return nil
	}
	wanted, err := p.autoscalers(ctx)
	if err != nil {
		return err
	}
	marked := p.template.GetAnnotations()[render.RetainedForAnnotation]
	_, labelled := p.template.GetLabels()[retainLabel]
	labels, annotations := map[string]*string{}, map[string]*string{render.RetainedForAnnotation: nil}
	switch ours := marked != "" && render.Retains(p.template); {
	case wanted != "" && (!labelled || ours && wanted != marked):
		labels[retainLabel], annotations[render.RetainedForAnnotation] = new("true"), &wanted
	case wanted == "" && ours:
		adopted, err := p.labelAdopted(ctx)
		if err != nil {
			return err
		}
		if !adopted {
			labels[retainLabel] = nil
		}
	case marked == "" || ours:
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"resourceVersion": p.template.GetResourceVersion(), "labels": labels, "annotations": annotations,
	}})
	if err == nil {
		p.template, err = p.Store.Patch(ctx, p.ref, patch)
	}
	return err
}

// releaseTarget follows the write that takes the claim off an HPA's binding.
func (p *pass) releaseTarget() {
	if p.ref.GroupKind == targets.HPA && p.binding != nil && policy.ClaimOn(p.binding) != (policy.Claim{}) {
		named, _, _ := unstructured.NestedStringMap(p.template.Object, "spec", "scaleTargetRef")
		p.queue.Push(queue.News, templates.NewRef(named["apiVersion"], named["kind"], p.ref.Namespace, named["name"]))
	}
}

// autoscalers names the propagated HorizontalPodAutoscalers of the template, with commas.
func (p *pass) autoscalers(ctx context.Context) (string, error) {
	var hpas autoscalingv2.HorizontalPodAutoscalerList
	err := targets.Find(ctx, p.cache, p.ref, &hpas)
	var names []string
	for _, hpa := range hpas.Items {
		// Replacing an HPA by its manifest drops its claim for a moment, and leaves its binding's.
		claim := policy.ClaimOn(&hpa)
		if claim == (policy.Claim{}) {
			b, _, err := bindings.Find(ctx, p.client, templates.Ref{GroupKind: targets.HPA, Namespace: hpa.Namespace, Name: hpa.Name})
			if err != nil {
				return "", err
			} else if b != nil {
				claim = policy.ClaimOn(b)
			}
		}
		if claim != (policy.Claim{}) {
			names = append(names, hpa.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, ","), err
}

// labelAdopted says whether the user has since put the label in their own manifest.
func (p *pass) labelAdopted(ctx context.Context) (bool, error) {
	objects, err := p.Store.Client(ctx, p.ref)
	if err != nil {
		return false, err
	}
	live, err := objects.Get(ctx, p.ref.Name, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	return strings.Contains(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation], `"`+retainLabel+`"`) ||
		slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager != templates.FieldManager && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+retainLabel+`"`))
		}), nil
}

// warnOfLostCounts follows the write of a binding that may have dropped copies which their members had sized.
func (p *pass) warnOfLostCounts(b *bindings.Binding) {
	for _, was := range p.binding.Spec.Clusters {
		if held := p.reports[was.Name].Copy; held != nil && held.Count != nil && !slices.ContainsFunc(b.Spec.Clusters, func(c workv1alpha2.TargetCluster) bool { return c.Name == was.Name }) && p.fleet.isMember(was.Name) {
			p.Events.Warning("RetainedCopyRemoved", fmt.Sprintf("%s has no share of %d, so its copy goes, with the %d replicas that it had chosen itself",
				was.Name, b.Spec.Replicas, *held.Count), p.about())
		}
	}
}
