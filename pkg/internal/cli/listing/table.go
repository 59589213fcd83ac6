package listing

import (
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/duration"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/cli/reach"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

var tableKind = metav1.SchemeGroupVersion.WithKind("Table")

// mergedTable merges the tables that several clusters give for one kind. Their columns differ if their versions do.
type mergedTable struct {
	mapping *meta.RESTMapping
	columns []metav1.TableColumnDefinition
	// places says for each cluster where its columns are among ours. A watch names them only once.
	places map[string][]int
	rows   []row
}

type row struct {
	cluster string
	cells   map[int]any
	object  *unstructured.Unstructured
}

// add takes a Table, or else an object or a list from a server that makes no tables.
func (s *mergedTable) add(cluster string, answer *unstructured.Unstructured) error {
	table, err := tableOf(answer)
	if err != nil {
		return err
	}
	if len(table.ColumnDefinitions) > 0 {
		s.addColumns(cluster, table.ColumnDefinitions)
	}
	for _, theirs := range table.Rows {
		r := row{cluster, map[int]any{}, &unstructured.Unstructured{}}
		if theirs.Object.Raw != nil {
			if err := r.object.UnmarshalJSON(theirs.Object.Raw); err != nil {
				return err
			}
		}
		for i, place := range s.places[cluster] {
			if i < len(theirs.Cells) {
				r.cells[place] = theirs.Cells[i]
			}
		}
		s.rows = append(s.rows, r)
	}
	return nil
}

func (s *mergedTable) addColumns(cluster string, columns []metav1.TableColumnDefinition) {
	var places []int
	for _, column := range columns {
		place := len(s.columns)
		for i, known := range slices.Backward(s.columns) {
			if known.Name == column.Name && !slices.Contains(places, i) {
				place = i
			}
		}
		if places = append(places, place); place == len(s.columns) {
			s.columns = append(s.columns, column)
		}
	}
	if s.places == nil {
		s.places = map[string][]int{}
	}
	s.places[cluster] = places
}

// take returns the rows added since the last call, with CLUSTER after the first column and ADOPTION last.
func (s *mergedTable) take() *metav1.Table {
	second := min(1, len(s.columns))
	table := &metav1.Table{ColumnDefinitions: append(
		slices.Insert(slices.Clone(s.columns), second, metav1.TableColumnDefinition{Name: "Cluster", Type: "string"}),
		metav1.TableColumnDefinition{Name: "Adoption", Type: "string"},
	)}
	table.SetGroupVersionKind(tableKind)
	for _, r := range s.rows {
		cells := make([]any, len(s.columns))
		for place := range cells {
			var known bool
			if cells[place], known = r.cells[place]; !known {
				cells[place] = "<none>"
			}
		}
		cells = append(slices.Insert(cells, second, any(r.cluster)), r.adoption())
		table.Rows = append(table.Rows, metav1.TableRow{Cells: cells, Object: runtime.RawExtension{Object: r.object}})
	}
	s.rows = nil
	return table
}

func (r row) adoption() string {
	switch {
	case r.cluster == reach.HubName:
		return "-"
	case r.object.GetLabels()[workv1alpha2.ManagedLabel] == "true" && r.object.GetAnnotations()[render.HubAnnotation] != "":
		return "Y"
	}
	return "N"
}

func tableOf(answer *unstructured.Unstructured) (table metav1.Table, err error) {
	if answer.GroupVersionKind() == tableKind {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(answer.Object, &table)
		return table, err
	}
	table.ColumnDefinitions = []metav1.TableColumnDefinition{{Name: "Name", Type: "string", Format: "name"}, {Name: "Age", Type: "string"}}
	for _, object := range itemsOf(answer) {
		age := "<unknown>"
		if created := object.GetCreationTimestamp(); !created.IsZero() {
			age = duration.HumanDuration(time.Since(created.Time))
		}
		raw, err := json.Marshal(object.Object)
		if err != nil {
			return table, err
		}
		table.Rows = append(table.Rows, metav1.TableRow{Cells: []any{object.GetName(), age}, Object: runtime.RawExtension{Raw: raw}})
	}
	return table, nil
}

func itemsOf(answer *unstructured.Unstructured) []unstructured.Unstructured {
	if list, err := answer.ToList(); answer.IsList() && err == nil {
		return list.Items
	}
	return []unstructured.Unstructured{*answer}
}
