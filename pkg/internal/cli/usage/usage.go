// Package usage shows what the pods and nodes of several clusters use, from their resource metrics APIs.
package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/cli-runtime/pkg/printers"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	"github.com/tideway-io/tideway/pkg/internal/cli/reach"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// Query is one run of top.
type Query struct {
	Nodes bool
	// Namespace is empty for all of them, and for nodes.
	Namespace, Name, Selector string
	// SortBy is cpu, memory or empty.
	SortBy                string
	Containers, NoHeaders bool
}

// sample is one pod, container or node.
type sample struct {
	cluster, namespace, name, container string
	// used is nil for a node that has no metrics.
	used, room corev1.ResourceList
}

// Print writes one table. A site that fails costs a warning.
func (q Query) Print(ctx context.Context, g reach.Group, out io.Writer) error {
	answers, err := reach.Ask(ctx, g, q.read)
	if err = cmp.Or(err, answers.Missing()); err != nil {
		return err
	}
	var all []sample
	for _, answer := range answers {
		all = append(all, answer.Value...)
	}
	if len(all) == 0 {
		fmt.Fprintln(g.Warnings, answers.Nothing(q.Namespace))
		return nil
	}
	slices.SortFunc(all, func(a, b sample) int {
		mine, theirs := a.used[corev1.ResourceName(q.SortBy)], b.used[corev1.ResourceName(q.SortBy)]
		return cmp.Or(theirs.Cmp(mine), cmp.Compare(a.cluster, b.cluster), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name), cmp.Compare(a.container, b.container))
	})
	table := printers.GetNewTabWriter(out)
	for i, s := range all {
		var titles, cells []string
		add := func(shown bool, title, cell string) {
			if shown {
				titles, cells = append(titles, title), append(cells, terminal.Plain(cell))
			}
		}
		cpu, cpuShare := s.amount(corev1.ResourceCPU)
		memory, memoryShare := s.amount(corev1.ResourceMemory)
		add(!q.Nodes && q.Namespace == "", "NAMESPACE", s.namespace)
		add(q.Containers, "POD", s.name)
		add(true, "NAME", cmp.Or(s.container, s.name))
		add(true, "CLUSTER", s.cluster)
		add(true, "CPU(cores)", cpu)
		add(q.Nodes, "CPU(%)", cpuShare)
		add(true, "MEMORY(bytes)", memory)
		add(q.Nodes, "MEMORY(%)", memoryShare)
		if i == 0 && !q.NoHeaders {
			fmt.Fprintln(table, strings.Join(titles, "\t"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func (s sample) amount(name corev1.ResourceName) (absolute, share string) {
	absolute, share = "<unknown>", "<unknown>"
	used, known := s.used[name]
	if !known {
		return absolute, share
	}
	if absolute = fmt.Sprintf("%dMi", used.Value()>>20); name == corev1.ResourceCPU {
		absolute = fmt.Sprintf("%dm", used.MilliValue())
	}
	if room := s.room[name]; !room.IsZero() {
		share = fmt.Sprintf("%d%%", int(100*used.AsApproximateFloat64()/room.AsApproximateFloat64()))
	}
	return absolute, share
}

func (q Query) read(ctx context.Context, site reach.Site) (samples []sample, err error) {
	config, err := site.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	metrics, err1 := metricsclient.NewForConfig(config)
	core, err2 := corev1client.NewForConfig(config)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	options := metav1.ListOptions{LabelSelector: q.Selector}
	if q.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, q.Name).String()
	}
	kind := "pod metrics"
	if q.Nodes {
		kind = "nodes"
		samples, err = readNodes(ctx, metrics, core, options)
	} else {
		samples, err = q.readPods(ctx, metrics, options)
	}
	if apierrors.IsNotFound(err) {
		return nil, errors.New("serves no resource metrics; check that metrics-server runs there")
	} else if apierrors.IsServiceUnavailable(err) {
		return nil, fmt.Errorf("serves no resource metrics now: %w; check that metrics-server runs there", err)
	}
	for i := range samples {
		samples[i].cluster = site.Name
	}
	// Not every metrics adapter heeds a field selector.
	if samples = slices.DeleteFunc(samples, func(s sample) bool { return q.Name != "" && s.name != q.Name }); err == nil && q.Name != "" && len(samples) == 0 {
		err = apierrors.NewNotFound(corev1.Resource(kind), q.Name)
	}
	return samples, err
}

func (q Query) readPods(ctx context.Context, metrics metricsclient.MetricsV1beta1Interface, options metav1.ListOptions) (samples []sample, err error) {
	pods, err := metrics.PodMetricses(q.Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		whole := sample{namespace: pod.Namespace, name: pod.Name, used: corev1.ResourceList{}}
		for _, container := range pod.Containers {
			for name, amount := range container.Usage {
				sum := whole.used[name]
				sum.Add(amount)
				whole.used[name] = sum
			}
			if q.Containers {
				samples = append(samples, sample{namespace: pod.Namespace, name: pod.Name, container: container.Name, used: container.Usage})
			}
		}
		if !q.Containers {
			samples = append(samples, whole)
		}
	}
	return samples, nil
}

func readNodes(ctx context.Context, metrics metricsclient.MetricsV1beta1Interface, core corev1client.CoreV1Interface, options metav1.ListOptions) (samples []sample, err error) {
	measured, err := metrics.NodeMetricses().List(ctx, options)
	if err != nil {
		return nil, err
	}
	used := map[string]corev1.ResourceList{}
	for _, node := range measured.Items {
		used[node.Name] = node.Usage
	}
	nodes, err := core.Nodes().List(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, node := range nodes.Items {
		samples = append(samples, sample{name: node.Name, used: used[node.Name], room: node.Status.Allocatable})
	}
	return samples, nil
}
