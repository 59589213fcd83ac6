package builtin

import (
	"encoding/base64"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/podfault"
)

// start has a pod read its image and its configuration. One that has started well never does so again.
func (c *Cluster) start(w *workload, p *pod) {
	template := p.revision.template
	fault := podfault.Of(template.Annotations, template.Spec, func(kind, name string) string {
		return c.exitCodeIn(model.Ref{GroupKind: schema.GroupKind{Kind: kind}, Namespace: w.Namespace, Name: name})
	})
	if fault != p.fault {
		p.fault, p.stale = fault, true
	}
}

func (c *Cluster) exitCodeIn(ref model.Ref) string {
	source := c.Server.Get(ref)
	if source == nil {
		return ""
	}
	value := source.Text("data", podfault.ExitCodeKey)
	if ref.GroupKind == secretKind {
		decoded, _ := base64.StdEncoding.DecodeString(value) // nonsense is no code
		return string(decoded)
	}
	return value
}

// restartCrashed lets the pods that crash read their configuration again.
func (c *Cluster) restartCrashed(namespace string) {
	for _, w := range c.workloads {
		if w.Namespace == namespace && slices.ContainsFunc(w.pods, func(p *pod) bool { return p.fault.Kind == podfault.Crashes }) {
			c.queue.Add(0, 0, w.Ref)
		}
	}
}

func (p *pod) failingStatus() map[string]any {
	object := &corev1.Pod{Spec: p.revision.template.Spec}
	object.Name = p.name
	status := p.fault.Status(object, podfault.Run{Started: p.scheduled, Restarted: p.scheduled, Restarts: 1})
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&status)
	utilruntime.Must(err)
	return fields
}
