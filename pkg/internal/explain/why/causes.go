package why

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/cause"
)

// The states of a copy that has the template's content, and is not well.
const (
	stateFailing    = "failing"
	stateShort      = "short of pods"
	stateRollingOut = "rolling out"
	stateUnhealthy  = "not healthy"
)

// addCause gives a cluster the cause that the binding has for it. Nothing is known of one that is not Ready.
func (e *explainer) addCause(c *Cluster) {
	found, exists := e.causes[c.Name]
	if !exists || e.notReady.Has(c.Name) {
		return
	}
	c.Cause, c.Command = &found, cause.Command(c.Name, e.ref, found)
	if c.Omitted || c.State == stateApplied {
		c.State = stateFailing + ": " + found.Reason
	}
}

// explainPods is for a cluster that has the template's content.
func (e *explainer) explainPods(c *Cluster) {
	var state, wait string
	switch {
	case c.Ready != nil && c.Desired != nil && *c.Ready < *c.Desired:
		state, wait = stateShort, fmt.Sprintf("%d of %d pods are Ready", *c.Ready, *c.Desired)
	case e.items[c.Name].Health != workv1alpha2.ResourceUnhealthy && c.Cause == nil:
		return
	case e.ref.GroupKind.Group == appsv1.GroupName:
		state, wait = stateRollingOut, "its new pods are not all available"
	case c.Cause != nil:
		wait = "pods are missing or not Ready"
	default:
		state, wait = stateUnhealthy, "its copy is not healthy"
	}
	e.waitFor(c.Name, wait)
	if c.Cause == nil {
		c.State = state
	}
}

// explainDeadline passes on that a Deployment's rollout has timed out in some members.
func (e *explainer) explainDeadline() {
	if e.ref.GroupKind != appsv1.SchemeGroupVersion.WithKind("Deployment").GroupKind() || e.hasFailedRollout() {
		return
	}
	var status appsv1.DeploymentStatus
	fields, _ := e.Object.Object["status"].(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status) // one that cannot be read has no conditions
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.DeploymentProgressing && condition.Reason == workv1alpha2.CauseDeadlineExceeded {
			e.waitFor("the rollout is past its deadline in " + strings.TrimSuffix(condition.Message, "."))
		}
	}
}
