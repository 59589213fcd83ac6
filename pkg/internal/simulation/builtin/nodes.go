package builtin

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// HeartbeatLabel on a Node, with the value "stopped", ends the renewals of its lease. Its pods run on.
const HeartbeatLabel = "sandbox.tideway.io/heartbeat"

func (c *Cluster) addNode(name string) {
	_, err := c.writer.Create(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Node",
		"metadata": map[string]any{"name": name, "labels": map[string]any{corev1.LabelHostname: name}},
		"status": map[string]any{
			"allocatable": map[string]any{"cpu": "32", "memory": "128Gi", "pods": "250"},
			"conditions":  []any{map[string]any{"type": "Ready", "status": "True"}},
		},
	}})
	utilruntime.Must(err)
}

func (c *Cluster) onNodeChange(change apiserver.Change) {
	name := change.Object().Name
	_, silent := c.silentSince[name]
	switch {
	case change.New == nil || change.New.Label(HeartbeatLabel) != "stopped":
		delete(c.silentSince, name)
	case !silent:
		c.silentSince[name] = c.process.Now()
	}
	c.podsChanged()
	c.retryPending()
	for _, set := range c.Server.List(daemonSetKind, "") {
		c.queue.Add(0, 0, set.Ref)
	}
}

func (c *Cluster) renewLeases() {
	for _, node := range c.Server.List(nodeKind, "") {
		renewed, silent := c.silentSince[node.Name]
		if !silent {
			renewed = c.process.Now()
		}
		spec := map[string]any{"renewTime": renewed.UTC().Format(metav1.RFC3339Micro)}
		ref := model.Ref{GroupKind: leaseKind, Namespace: corev1.NamespaceNodeLease, Name: node.Name}
		var err error
		if c.Server.Get(ref) == nil {
			_, err = c.writer.Create(&unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": map[string]any{"namespace": ref.Namespace, "name": ref.Name}, "spec": spec,
			}})
		} else {
			_, err = c.writer.Patch(ref, map[string]any{"spec": spec})
		}
		utilruntime.Must(err)
	}
}

// SetUnschedulable keeps all new pods pending, or ends that.
func (c *Cluster) SetUnschedulable(unschedulable bool) {
	c.unschedulable = unschedulable
	c.retryPending()
}

// schedule gives a pod the first node that its selector matches and that has the CPU and the extended resources, if there is one.
func (c *Cluster) schedule(owner *workload, p *pod) {
	if c.unschedulable {
		return
	}
	selector := labels.SelectorFromSet(p.revision.template.Spec.NodeSelector)
	for _, node := range apiserver.FindAll[corev1.Node](c.Server, "") {
		milliCPU, pods := node.Status.Allocatable.Cpu().MilliValue(), node.Status.Allocatable.Pods().Value()
		for _, w := range c.workloads {
			for _, other := range w.pods {
				if other.node == node.Name {
					milliCPU -= other.revision.milliCPU
					pods--
				}
			}
		}
		if !node.Spec.Unschedulable && pods > 0 && milliCPU >= p.revision.milliCPU && selector.Matches(labels.Set(node.Labels)) && c.hasExtended(node, p) {
			p.node, p.scheduled, p.stale = node.Name, c.process.Now(), true
			c.start(owner, p)
			c.podsChanged()
			return
		}
	}
}

func (c *Cluster) hasExtended(node *corev1.Node, p *pod) bool {
	for name, request := range p.revision.extended {
		allocatable := node.Status.Allocatable[name]
		free := allocatable.Value()
		for _, w := range c.workloads {
			for _, other := range w.pods {
				if other.node == node.Name {
					free -= other.revision.extended[name]
				}
			}
		}
		if free < request {
			return false
		}
	}
	return true
}

// Tally adds up the nodes and pods, as a survey of the cluster does.
func (c *Cluster) Tally() *capacity.Tally {
	tally := &capacity.Tally{}
	for _, node := range apiserver.FindAll[corev1.Node](c.Server, "") {
		tally.AddNode(node)
	}
	for _, w := range c.workloads {
		for _, p := range w.pods {
			counted := corev1.Pod{Spec: p.revision.template.Spec}
			counted.Spec.NodeName = p.node
			tally.AddPod(&counted)
		}
	}
	return tally
}
