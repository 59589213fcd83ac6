package listing

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fleetview"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

var directClusters = clusterv1alpha1.DirectGroupVersion.WithResource("clusters")

// GetViewedClusters answers "get clusters" from the fleet view, for somebody who may not read them. If answered is false,
// the query is for the hub itself.
func (q Query) GetViewedClusters(ctx context.Context, hub genericclioptions.RESTClientGetter) (answered bool, err error) {
	names, asked := q.clusterNames(hub)
	if !asked {
		return false, nil
	}
	config, err := hub.ToRESTConfig()
	if err != nil {
		return false, err
	}
	if !clustersAreForbidden(ctx, config, names) {
		return false, nil
	}
	view, err := fleetview.Read(ctx, config, q.Namespace)
	if err != nil {
		return true, fmt.Errorf("you may not read Clusters, and the fleet view is missing, since %w", err)
	}
	clusters, err := q.selectClusters(view.Clusters, names)
	if err != nil {
		return true, err
	}
	fmt.Fprintln(q.ErrOut, "You may not read Clusters, so this is from the fleet view, which leaves out addresses, annotations and messages.")
	return true, q.printClusters(clusters, len(names) == 1)
}

// clusterNames has asked true for "clusters [NAME...]" and "cluster/NAME", with no flag that takes an API server.
func (q Query) clusterNames(hub genericclioptions.RESTClientGetter) (names []string, asked bool) {
	if len(q.Args) == 0 || q.Watch || q.WatchOnly || q.FieldSelector != "" || q.Subresource != "" || !cmdutil.IsFilenameSliceEmpty(q.Filenames, q.Kustomize) {
		return nil, false
	}
	resource, name, slashed := strings.Cut(q.Args[0], "/")
	names = q.Args[1:]
	if slashed {
		if len(names) > 0 {
			return nil, false
		}
		names = []string{name}
	}
	// Any other word is left alone, so that it costs no discovery.
	if !strings.HasPrefix(strings.ToLower(resource), "cluster") {
		return nil, false
	}
	mapper, err := hub.ToRESTMapper()
	if err != nil {
		return nil, false
	}
	kind, err := mapper.KindFor(schema.ParseGroupResource(strings.ToLower(resource)).WithVersion(""))
	return names, err == nil && kind.GroupKind() == scheme.PublicCluster.GroupKind()
}

// clustersAreForbidden tries the first name, since a role may give some Clusters and not their list.
func clustersAreForbidden(ctx context.Context, config *rest.Config, names []string) bool {
	hub, err := dynamic.NewForConfig(config)
	if err != nil {
		return false
	}
	if len(names) > 0 {
		_, err = hub.Resource(directClusters).Get(ctx, names[0], metav1.GetOptions{})
	} else {
		_, err = hub.Resource(directClusters).List(ctx, metav1.ListOptions{Limit: 1})
	}
	return apierrors.IsForbidden(err)
}

func (q Query) selectClusters(all []clusterv1alpha1.Cluster, names []string) ([]clusterv1alpha1.Cluster, error) {
	selector, err := labels.Parse(q.LabelSelector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	for _, name := range names {
		if !q.IgnoreNotFound && !slices.ContainsFunc(all, func(c clusterv1alpha1.Cluster) bool { return c.Name == name }) {
			return nil, apierrors.NewNotFound(directClusters.GroupResource(), name)
		}
	}
	return slices.DeleteFunc(all, func(c clusterv1alpha1.Cluster) bool {
		return !selector.Matches(labels.Set(c.Labels)) || len(names) > 0 && !slices.Contains(names, c.Name)
	}), nil
}

func (q Query) printClusters(clusters []clusterv1alpha1.Cluster, single bool) error {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List", "metadata": map[string]any{}}}
	table := &metav1.Table{ColumnDefinitions: clusterColumns}
	table.SetGroupVersionKind(tableKind)
	for i := range clusters {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&clusters[i])
		if err != nil {
			return err
		}
		object := unstructured.Unstructured{Object: fields}
		list.Items = append(list.Items, object)
		table.Rows = append(table.Rows, metav1.TableRow{Cells: clusterCells(&clusters[i]), Object: runtime.RawExtension{Object: &object}})
	}
	printer, err := q.ToPrinter(&meta.RESTMapping{GroupVersionKind: scheme.PublicCluster}, nil, false, false)
	switch {
	case err != nil || len(clusters) == 0 && q.IgnoreNotFound:
		return err
	case len(clusters) == 0 && q.IsHumanReadablePrinter:
		fmt.Fprintln(q.ErrOut, "No resources found")
		return nil
	case q.IsHumanReadablePrinter:
		return printer.PrintObj(table, q.Out)
	case single && len(clusters) == 1:
		return printer.PrintObj(&list.Items[0], q.Out)
	}
	return printer.PrintObj(list, q.Out)
}

// clusterColumns are those of the Cluster CRD, but for the address.
var clusterColumns = []metav1.TableColumnDefinition{
	{Name: "Name", Format: "name"}, {Name: "Version"}, {Name: "Mode"}, {Name: "Ready"}, {Name: "Age"}, {Name: "Cordon"}, {Name: "Drain"},
	{Name: "Nodes", Priority: 1}, {Name: "Provider", Priority: 1}, {Name: "Region", Priority: 1}, {Name: "Zones", Priority: 1}, {Name: "Reason", Priority: 1},
}

func clusterCells(c *clusterv1alpha1.Cluster) []any {
	var ready metav1.Condition
	if found := meta.FindStatusCondition(c.Status.Conditions, clusterv1alpha1.ClusterConditionReady); found != nil {
		ready = *found
	}
	var nodes any
	if c.Status.NodeSummary != nil {
		nodes = c.Status.NodeSummary.ReadyNum
	}
	var cordon, drain corev1.TaintEffect
	if c.Cordoned() {
		cordon = corev1.TaintEffectNoSchedule
	}
	if c.Draining() {
		drain = corev1.TaintEffectNoSchedule
	}
	return []any{
		c.Name, c.Status.KubernetesVersion, c.Spec.SyncMode, ready.Status, duration.HumanDuration(time.Since(c.CreationTimestamp.Time)),
		cordon, drain, nodes, c.Spec.Provider, c.Spec.Region, strings.Join(c.Spec.Zones, ","), ready.Reason,
	}
}
