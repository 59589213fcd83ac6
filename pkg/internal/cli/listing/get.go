// Package listing gets, watches and describes objects in several clusters, and prints them as one answer.
package listing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"
	"k8s.io/kubectl/pkg/cmd/get"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/fanout"
	"github.com/tideway-io/tideway/pkg/internal/cli/reach"
)

// ClusterAnnotation is added to each object that is printed whole, and names the cluster that it is from. It is never stored.
const ClusterAnnotation = fanout.ClusterAnnotation

// Query is one run of get. Its options must have been completed.
type Query struct {
	*get.GetOptions
	Args []string
}

// found is one site's part of an answer.
type found struct {
	infos []*resource.Info
	// single is true if the user named one object.
	single bool
}

func (q Query) builder(site reach.Site) *resource.Builder {
	return resource.NewBuilder(site).Unstructured().
		NamespaceParam(q.Namespace).DefaultNamespace().AllNamespaces(q.AllNamespaces).
		FilenameParam(q.ExplicitNamespace, &q.FilenameOptions).
		LabelSelectorParam(q.LabelSelector).FieldSelectorParam(q.FieldSelector).
		ResourceTypeOrNameArgs(true, q.Args...).
		TransformRequests(func(request *rest.Request) {
			if !q.IsHumanReadablePrinter || !q.ServerPrint {
				return
			}
			request.SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io,application/json")
			if q.SortBy != "" {
				request.Param("includeObject", string(metav1.IncludeObject))
			}
		})
}

// Get prints what the sites have. A site that fails costs a warning.
func (q Query) Get(ctx context.Context, g reach.Group) error {
	if q.Watch || q.WatchOnly {
		return q.watch(ctx, g)
	}
	answers, failure := reach.Ask(ctx, g, func(_ context.Context, site reach.Site) (f found, err error) {
		f.infos, err = q.builder(site).Subresource(q.Subresource).RequestChunksOf(q.ChunkSize).ContinueOnError().Latest().Flatten().
			Do().IntoSingleItemImplied(&f.single).Infos()
		return f, err
	})
	if !q.IgnoreNotFound {
		failure = cmp.Or(failure, answers.Missing())
	}
	if q.IsHumanReadablePrinter {
		return cmp.Or(q.printTables(answers, failure == nil && !q.IgnoreNotFound), failure)
	}
	return cmp.Or(q.printObjects(answers, failure == nil && !q.IgnoreNotFound), failure)
}

// printObjects prints a List, unless one object of one cluster was asked for. So the shape does not depend on what is found.
func (q Query) printObjects(answers reach.Answers[found], evenIfEmpty bool) error {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List", "metadata": map[string]any{}}}
	for _, answer := range answers {
		for _, info := range answer.Value.infos {
			list.Items = append(list.Items, *marked(info.Object.(*unstructured.Unstructured), answer.Site.Name))
		}
	}
	printer, err := q.ToPrinter(nil, nil, false, false)
	switch {
	case err != nil || len(list.Items) == 0 && !evenIfEmpty:
		return err
	case len(answers) == 1 && answers[0].Value.single && len(list.Items) == 1:
		return printer.PrintObj(&list.Items[0], q.Out)
	}
	return printer.PrintObj(list, q.Out)
}

func marked(object *unstructured.Unstructured, cluster string) *unstructured.Unstructured {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[ClusterAnnotation] = cluster
	object.SetAnnotations(annotations)
	return object
}

// printTables prints a table for each kind.
func (q Query) printTables(answers reach.Answers[found], sayIfEmpty bool) error {
	var sheets []*mergedTable
	namespace := q.Namespace
	for _, answer := range answers {
		for _, info := range answer.Value.infos {
			i := slices.IndexFunc(sheets, func(s *mergedTable) bool {
				return s.mapping.Resource.GroupResource() == info.Mapping.Resource.GroupResource()
			})
			if i < 0 {
				i, sheets = len(sheets), append(sheets, &mergedTable{mapping: info.Mapping})
			}
			if q.AllNamespaces || !info.Namespaced() {
				namespace = ""
			}
			if err := sheets[i].add(answer.Site.Name, info.Object.(*unstructured.Unstructured)); err != nil {
				return fmt.Errorf("reading the answer of %s: %w", answer.Site.Name, err)
			}
		}
	}
	withKind := len(sheets) > 1
	if sheets = slices.DeleteFunc(sheets, func(s *mergedTable) bool { return len(s.rows) == 0 }); len(sheets) == 0 && sayIfEmpty {
		fmt.Fprintln(q.ErrOut, answers.Nothing(namespace))
	}
	for i, s := range sheets {
		if i > 0 && !q.NoHeaders {
			fmt.Fprintln(q.Out)
		}
		printer, err := q.printerFor(s.mapping, withKind)
		if err != nil {
			return err
		} else if err := printer.PrintObj(s.take(), q.Out); err != nil {
			return err
		}
	}
	return nil
}

func (q Query) printerFor(mapping *meta.RESTMapping, withKind bool) (printers.ResourcePrinter, error) {
	return q.ToPrinter(mapping, nil, q.AllNamespaces && mapping.Scope.Name() == meta.RESTScopeNameNamespace, withKind)
}
