package fanout

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// ClusterAnnotation names the cluster that an item of a list is from. It is never stored.
const ClusterAnnotation = "tideway.io/cluster"

const (
	longestMemberToken = 8 << 10
	mostColumns        = 100
)

// ClusterColumn is the second of a Table, as in tidectl get.
var ClusterColumn = metav1.TableColumnDefinition{Name: "Cluster", Type: "string", Description: "The member that the object is in."}

// Page is a list of any kind, or a Table: one member's, or several members' joined.
type Page struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ListMeta                `json:"metadata"`
	Items           []json.RawMessage              `json:"items,omitzero"`
	Columns         []metav1.TableColumnDefinition `json:"columnDefinitions,omitzero"`
	Rows            []metav1.TableRow              `json:"rows,omitzero"`

	// size is that of the answers that it was read from.
	size int
}

func (p *Page) isTable() bool {
	return p.Kind == "Table" && p.GroupVersionKind().Group == metav1.GroupName
}

func (p *Page) length() int { return len(p.Items) + len(p.Rows) }

// decodePage reads a member's list, and marks all in it with the cluster.
func decodePage(cluster, apiVersion string, body []byte) (*Page, error) {
	page := &Page{size: len(body)}
	if err := utiljson.Unmarshal(body, page); err != nil {
		return nil, err
	}
	if len(page.Metadata.Continue) > longestMemberToken {
		return nil, errors.New("the continue token is too long")
	}
	if page.isTable() {
		page.Items = nil
		return page, page.markRows(cluster)
	}
	onlyMetadata := page.Kind == "PartialObjectMetadataList" && page.GroupVersionKind().Group == metav1.GroupName
	if !onlyMetadata && (page.APIVersion != apiVersion || !strings.HasSuffix(page.Kind, "List")) {
		return nil, fmt.Errorf("kind %q of %q is not a list of %s", page.Kind, page.APIVersion, apiVersion)
	}
	page.Columns, page.Rows = nil, nil
	for i, item := range page.Items {
		var err error
		if page.Items[i], err = Mark(item, cluster); err != nil {
			return nil, err
		}
	}
	return page, nil
}

func (p *Page) markRows(cluster string) error {
	if len(p.Columns) == 0 || len(p.Columns) > mostColumns {
		return fmt.Errorf("the table has %d columns", len(p.Columns))
	}
	for i := range p.Rows {
		row := &p.Rows[i]
		if len(row.Cells) == 0 {
			return errors.New("a row of the table has no cells")
		}
		row.Cells = slices.Insert(row.Cells, 1, any(cluster))
		if row.Object.Raw == nil {
			continue
		}
		var err error
		if row.Object.Raw, err = Mark(row.Object.Raw, cluster); err != nil {
			return err
		}
	}
	p.Columns = slices.Insert(p.Columns, 1, ClusterColumn)
	return nil
}

// Mark adds ClusterAnnotation to an object in JSON, and keeps all else.
func Mark(object []byte, cluster string) ([]byte, error) {
	var fields, metadata map[string]json.RawMessage
	if err := json.Unmarshal(object, &fields); err != nil {
		return nil, err
	}
	if json.Unmarshal(fields["metadata"], &metadata) != nil || metadata == nil {
		return nil, errors.New("an object has no metadata")
	}
	var annotations map[string]string
	if stored, found := metadata["annotations"]; found {
		if err := json.Unmarshal(stored, &annotations); err != nil {
			return nil, err
		}
	}
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[ClusterAnnotation] = cluster
	metadata["annotations"], _ = json.Marshal(annotations) // all of it has just been read from JSON
	fields["metadata"], _ = json.Marshal(metadata)
	return json.Marshal(fields)
}

// add appends a member's page. The first one decides the kind.
func (p *Page) add(other *Page) error {
	if p.Kind == "" {
		p.TypeMeta = other.TypeMeta
	}
	if other.Kind != p.Kind {
		return fmt.Errorf("it answers with a %s, and the others with a %s", other.Kind, p.Kind)
	}
	p.size += other.size
	if p.isTable() {
		p.addRows(other)
		return nil
	}
	if p.Items == nil {
		p.Items = []json.RawMessage{}
	}
	p.Items = append(p.Items, other.Items...)
	return nil
}

// addRows matches columns by name, because members of different versions print different ones.
func (p *Page) addRows(other *Page) {
	known := len(p.Columns)
	var places []int // of the other's columns among ours
	for _, column := range other.Columns {
		place := 0
		for place < len(p.Columns) && (p.Columns[place].Name != column.Name || slices.Contains(places, place)) {
			place++
		}
		if place == len(p.Columns) {
			p.Columns = append(p.Columns, column)
		}
		places = append(places, place)
	}
	if p.Rows == nil {
		p.Rows = []metav1.TableRow{}
	}
	if added := len(p.Columns) - known; added > 0 {
		for i := range p.Rows {
			p.Rows[i].Cells = append(p.Rows[i].Cells, emptyCells(added)...)
		}
	}
	for _, row := range other.Rows {
		cells := emptyCells(len(p.Columns))
		for i, cell := range row.Cells[:min(len(row.Cells), len(places))] {
			cells[places[i]] = cell
		}
		row.Cells = cells
		p.Rows = append(p.Rows, row)
	}
}

func emptyCells(count int) []any { return slices.Repeat([]any{"<none>"}, count) }
