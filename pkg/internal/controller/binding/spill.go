package binding

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

type copyKey struct {
	ref     model.Ref
	cluster string
}

// stuckCount is the last look at a copy's pods. They are not watched, since few workloads ever have any that are stuck.
type stuckCount struct {
	// looking is true while the next is under way. generation is the copy's.
	looking    bool
	generation int64
	at         time.Time
	stuck      int32
}

// dueSpills returns what each cluster whose pods have been unschedulable for too long should lose.
func (p *pass) dueSpills(b *bindings.Binding) map[string]*bindings.Displacement {
	after := ptr.Deref(b.Spec.Placement.ReplicaScheduling, policyv1alpha1.ReplicaSchedulingStrategy{}).SpillAfterSeconds
	if after == nil || !p.kind.Scalable || render.Retains(p.template) || p.claims.Any() {
		return nil
	}
	p.follow()
	patience := time.Duration(*after) * time.Second
	every := min(max(patience/4, time.Second), 30*time.Second)
	due := map[string]*bindings.Displacement{}
	for _, target := range b.Spec.Clusters {
		key, report, ready := copyKey{p.ref, target.Name}, p.reports[target.Name], p.readiness(b, target.Name).Ready
		if report.State != delivery.Applied || !report.Fresh || ready >= target.Replicas || ptr.Deref(report.Copy.Count, target.Replicas) != target.Replicas {
			p.counts.Delete(key)
			continue
		}
		found, looked := p.counts.Load(key)
		last, _ := found.(stuckCount)
		current := last.generation == report.Copy.Generation
		if !last.looking && (!looked || !current || p.now.Sub(last.at) >= every) {
			last.looking = true
			p.counts.Store(key, last)
			go p.countStuck(key, p.kind, report.Copy.Generation, p.now.Add(-patience))
		} else if !last.looking {
			p.wakeAt(last.at.Add(every))
		}
		if kept := max(ready, target.Replicas-last.stuck); current && kept < target.Replicas {
			due[target.Name] = &bindings.Displacement{Cap: kept, Replicas: target.Replicas - kept}
		}
	}
	return due
}

// countStuck counts none if the member does not answer.
func (c *Controller) countStuck(key copyKey, kind model.Kind, generation int64, since time.Time) {
	ctx, cancel := context.WithTimeout(c.lifetime, 15*time.Second)
	defer cancel()
	result := stuckCount{generation: generation}
	defer func() {
		result.at = c.clock.Now()
		if _, wanted := c.counts.Load(key); wanted {
			c.counts.Store(key, result)
		}
		c.queue.Push(queue.News, key.ref)
	}()
	connection := c.Dispatcher.Connection(key.cluster)
	if connection == nil {
		return
	}
	scale, err := connection.Dynamic.Resource(kind.Resource).Namespace(key.ref.Namespace).Get(ctx, key.ref.Name, metav1.GetOptions{}, "scale")
	if err != nil {
		return
	}
	wanted, _, _ := unstructured.NestedInt64(scale.Object, "spec", "replicas")
	existing, _, _ := unstructured.NestedInt64(scale.Object, "status", "replicas")
	if selector, _, _ := unstructured.NestedString(scale.Object, "status", "selector"); selector != "" {
		if pods, err := connection.Typed.CoreV1().Pods(key.ref.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector, FieldSelector: "spec.nodeName="}); err == nil {
			result.stuck = failover.Stuck(pods.Items, since, int32(existing-wanted))
		}
	}
}

// spill caps the clusters that are due, if the others have room for what that displaces.
func (p *pass) spill(b *bindings.Binding, in placement.Input, due map[string]*bindings.Displacement, decide decider) (d placement.Decision, decided bool) {
	if len(due) == 0 {
		return d, false
	}
	in.Caps, in.Strict = maps.Collect(maps.All(in.Caps)), true
	var parts []string
	for _, cluster := range slices.Sorted(maps.Keys(due)) {
		in.Caps[cluster] = due[cluster].Cap
		parts = append(parts, fmt.Sprintf("%s cannot schedule %d", cluster, due[cluster].Replicas))
	}
	what := strings.Join(parts, ", ")
	if d = decide(in); d.Failure != nil {
		if p.remarks = append(p.remarks, what+", and no other cluster has room"); p.previous != nil && !strings.Contains(p.previous.Origin.Remark.String(), what) {
			p.afterwards(func() {
				p.Events.Warning("DescheduleBindingFailed", what+": "+d.Failure.Message, p.about(), bindings.About(b))
			})
		}
		return d, false
	}
	for cluster, lost := range due {
		lost.Replicas += cmp.Or(p.record.Displaced[cluster], &bindings.Displacement{}).Replicas
		p.record.Displaced[cluster] = lost
	}
	p.afterwards(func() {
		p.Events.Normal("DescheduleBindingSucceed", what+", which move to clusters with room", p.about(), bindings.About(b))
	})
	return d, true
}
