package overview

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/cause"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// This file says what is wrong with a workload's pods, and makes one Problem of that.

const (
	notHealthy = "it is not healthy"
	lookAtPods = "Look at its pods and their Events where they run."
	// mostNamedClusters bounds a Problem's message. Its Causes have them all.
	mostNamedClusters = 4
)

// Cause is what is wrong with a workload's pods in one cluster.
type Cause struct {
	Cluster string `json:"cluster"`
	// Reason is Kubernetes' own word, once the hub has looked at the pods.
	Reason  string    `json:"reason,omitempty"`
	Message string    `json:"message"`
	Since   time.Time `json:"since,omitzero"`
	// Command shows more.
	Command string `json:"command,omitempty"`
}

// shortfall is how the pods of one cluster, or of all together, differ from those that are wanted.
type shortfall struct {
	// cluster is empty for all together.
	cluster, text string
	// failing is true if a pod is missing or not Ready. An update that is paused, or a pod that is yet to go, is no failure.
	failing bool
	cause   workv1alpha2.Cause
}

// withCause takes at most one shortfall, and returns one.
func withCause(short []shortfall, known workv1alpha2.Cause) []shortfall {
	text := cause.Text(known)
	if len(short) > 0 {
		text = short[0].text + ": " + text
	}
	return []shortfall{{text: text, failing: true, cause: known}}
}

// pods are the counts of one status.
type pods struct {
	desired, running, ready int32
	// old is how many are known to be from an earlier pod template.
	old       int32
	unhealthy bool
}

func podsIn(kind model.Kind, status map[string]any, desired, ready int32) pods {
	counts := pods{desired: desired, running: ready, ready: ready}
	if running, found, _ := unstructured.NestedInt64(status, countPath(kind)...); found {
		counts.running = int32(running)
	}
	if updated, found, _ := unstructured.NestedInt64(status, "updatedReplicas"); found {
		counts.old = max(0, counts.running-int32(updated))
	}
	return counts
}

// countPath is where a status has its number of pods.
func countPath(kind model.Kind) []string {
	if kind.StatusReplicasPath == nil {
		return []string{"replicas"}
	}
	return kind.StatusReplicasPath[1:]
}

func hasCount(kind model.Kind, status map[string]any) bool {
	_, running, _ := unstructured.NestedInt64(status, countPath(kind)...)
	_, ready, _ := unstructured.NestedInt64(status, "readyReplicas")
	return running || ready
}

// missing returns a shortfall only if too few are ready.
func (p pods) missing() []shortfall {
	if p.ready >= p.desired {
		return nil
	}
	return []shortfall{{text: fmt.Sprintf("%d of %d pods are Ready", p.ready, p.desired), failing: true}}
}

// shortfall returns at most one.
func (p pods) shortfall() []shortfall {
	unready := int(p.running - p.ready)
	switch {
	case p.ready < p.desired:
		return p.missing()
	case unready > 0 && p.old > 0:
		return []shortfall{{text: fmt.Sprintf("an update waits for %s", Count(unready, "new pod")), failing: true}}
	case p.old > 0:
		return []shortfall{{text: fmt.Sprintf("%d of %d pods are updated", p.running-p.old, p.running)}}
	case p.running > p.desired:
		return []shortfall{{text: fmt.Sprintf("it still has %s, and is to have %d", Count(int(p.running), "pod"), p.desired)}}
	case p.unhealthy:
		return []shortfall{{text: notHealthy}}
	}
	return nil
}

// hasOwnCause is true if the pods are known to fail, whatever else the workload waits for.
func (s *snapshot) hasOwnCause(o *object, short []shortfall) bool {
	return s.pastDeadline(o) != nil || slices.ContainsFunc(short, func(lack shortfall) bool { return lack.cause.Reason != "" })
}

// podProblem is stuck once pods have failed for long, or Kubernetes has given up on them. silent is true if a cluster cannot be heard.
func (s *snapshot) podProblem(o *object, short []shortfall, silent bool, now time.Time) (p Problem, found bool) {
	deadline := s.pastDeadline(o)
	if len(short) == 0 && deadline == nil {
		return Problem{}, false
	}
	p = Problem{Severity: Waiting, Object: nameOf(o.ref), Workload: new(nameOf(o.ref)), Since: s.shortSince(o, short, silent)}
	p.Message, p.Summary = messageOf(short), "its pods are changing"

	var failing int
	remedy := lookAtPods
	for _, lack := range short {
		c := Cause{Cluster: lack.cluster, Reason: lack.cause.Reason, Message: lack.text, Since: lack.cause.Since.UTC()}
		if lack.failing {
			failing++
		}
		if lack.cluster == "" {
			continue
		}
		if lack.failing {
			c.Command = cause.Command(lack.cluster, o.ref, lack.cause)
		}
		if lack.failing && remedy == lookAtPods {
			remedy = "See more with `" + c.Command + "`."
		}
		p.Causes = append(p.Causes, c)
	}
	if failing > 0 {
		p.Summary = "it is short of pods in " + Count(failing, "cluster")
	}

	refused := slices.ContainsFunc(p.Causes, func(c Cause) bool { return c.Reason == workv1alpha2.CauseFailedCreate })
	overdue := failing > 0 && !p.Since.IsZero() && now.Sub(p.Since) > patience
	if deadline != nil || refused || overdue {
		p.Severity, p.Remedy = Stuck, remedy
	}
	switch {
	case deadline != nil && len(short) == 0:
		p.Message = deadline.Message
	case deadline != nil:
		p.Summary = "it is past its progress deadline"
		p.Message = p.Summary + "; " + p.Message
	}
	if len(p.Causes) == 0 {
		p.Summary = ""
	}
	return p, true
}

func messageOf(short []shortfall) string {
	var parts []string
	for _, lack := range short[:min(len(short), mostNamedClusters)] {
		parts = append(parts, strings.TrimPrefix(lack.cluster+": ", ": ")+lack.text)
	}
	if more := len(short) - mostNamedClusters; more > 0 {
		parts = append(parts, "and "+Count(more, "more cluster"))
	}
	return strings.Join(parts, "; ")
}

// shortSince is the earliest sign that pods are lacking, or zero.
func (s *snapshot) shortSince(o *object, short []shortfall, silent bool) time.Time {
	var signs []time.Time
	for _, lack := range short {
		if !lack.cause.Since.IsZero() {
			signs = append(signs, lack.cause.Since.Time)
		}
	}
	if deadline := s.pastDeadline(o); deadline != nil {
		signs = append(signs, deadline.LastTransitionTime.Add(-o.progressDeadline()))
	}
	// The template's status also counts what a silent cluster lacks.
	if available := meta.FindStatusCondition(o.conditions, string(appsv1.DeploymentAvailable)); available != nil && available.Status == metav1.ConditionFalse && !silent {
		signs = append(signs, available.LastTransitionTime.Time)
	}
	switch {
	case len(signs) > 0:
		return slices.MinFunc(signs, time.Time.Compare).UTC()
	case silent:
		return time.Time{}
	}
	// Every pod that comes or goes changes a status, so it has been so at least since the last write.
	return slices.MaxFunc([]time.Time{o.written, s.bindingWritten[o.ref]}, time.Time.Compare).UTC()
}

// pastDeadline returns the condition by which a workload has missed its progress deadline, or nil.
func (s *snapshot) pastDeadline(o *object) *metav1.Condition {
	i := slices.IndexFunc(o.conditions, func(c metav1.Condition) bool { return c.Reason == workv1alpha2.CauseDeadlineExceeded })
	if i < 0 {
		return nil
	}
	// The hub gives a staged rollout's failure the same reason, so that pipelines fail. That is a problem of its own.
	if r := s.rolloutOf(o.ref); r != nil && rollout.HasFailed(r.Phase) {
		return nil
	}
	return &o.conditions[i]
}
