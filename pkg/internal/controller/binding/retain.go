package binding

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const retainLabel = workv1alpha2.RetainReplicasLabel

func (c *Controller) onHPA(change queue.Change[*autoscalingv2.HorizontalPodAutoscaler]) {
	for _, hpa := range []*autoscalingv2.HorizontalPodAutoscaler{change.Old, change.New} {
		if hpa != nil && (policy.ClaimOn(hpa) != policy.Claim{} || change.Old != nil && change.Edited()) {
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
	patch := &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{
		"resourceVersion": p.template.GetResourceVersion(), "labels": labels, "annotations": annotations,
	}}}
	switch ours := marked != "" && render.Retains(p.template); {
	case wanted != "" && (!labelled || ours && wanted != marked):
		labels[retainLabel], annotations[render.RetainedForAnnotation] = new("true"), &wanted
	case wanted == "" && ours:
		adopted, err := p.labelAdopted(ctx)
		if err != nil {
			return err
		}
		if adopted {
			break
		}
		if !p.membersHaveReported() {
			return nil
		}
		labels[retainLabel] = nil
		if err := p.keepMembersCount(patch); err != nil {
			return err
		}
	case marked == "" || ours:
		return nil
	}
	body, err := json.Marshal(patch.Object)
	if err == nil {
		p.template, err = p.Store.Patch(ctx, p.ref, body)
	}
	return err
}

// membersHaveReported says whether every Ready member's count is known. If not, a pass follows their next report.
func (p *pass) membersHaveReported() bool {
	if p.binding == nil || p.rehearsal {
		return true
	}
	p.follow()
	return !slices.ContainsFunc(p.binding.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
		report := p.reports[target.Name]
		return !report.Known && report.State != delivery.Failed && p.fleet.isMember(target.Name) && p.fleet[target.Name].Ready()
	})
}

// keepMembersCount has the patch that ends retention raise the template's count to the members'. In one cluster, too,
// deleting an autoscaler leaves the count where it is.
func (p *pass) keepMembersCount(patch *unstructured.Unstructured) error {
	count := render.Totals(p.template, p.kind.ReplicasPath).Replicas
	if p.previous == nil || count == nil {
		return nil
	}
	base, err := baseOf(p.template, *count)
	if err != nil {
		return err
	}
	if running := p.previous.InForce(p.reports); running > base {
		return unstructured.SetNestedField(patch.Object, int64(running), p.kind.ReplicasPath...)
	}
	return nil
}

// autoscalers names the propagated HorizontalPodAutoscalers of the template, with commas.
func (p *pass) autoscalers(ctx context.Context) (string, error) {
	var hpas autoscalingv2.HorizontalPodAutoscalerList
	err := sources.Find(ctx, p.cache, p.ref, &hpas)
	var names []string
	for _, hpa := range hpas.Items {
		// The copies of one that has lost its policy go on scaling.
		propagated := policy.ClaimOn(&hpa) != policy.Claim{}
		if !propagated {
			b, _, err := bindingclient.Find(ctx, p.client, model.Ref{GroupKind: targets.HPA, Namespace: hpa.Namespace, Name: hpa.Name})
			if err != nil {
				return "", err
			}
			propagated = b != nil && (policy.ClaimOn(b) != policy.Claim{} || len(b.Spec.Clusters) > 0)
		}
		if propagated {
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
			return entry.Manager != model.FieldManager && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+retainLabel+`"`))
		}), nil
}
