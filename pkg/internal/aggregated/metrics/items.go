package metrics

import (
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/fanout"
)

// sample is a PodMetrics or a NodeMetrics.
type sample struct {
	metricsv1beta1.NodeMetrics `json:",inline"`
	Containers                 []metricsv1beta1.ContainerMetrics `json:"containers"`
}

// check keeps one member's bad figure from making the whole list unreadable.
func check(item []byte) error { return json.Unmarshal(item, &sample{}) }

func (s *sample) cluster() string { return s.Annotations[fanout.ClusterAnnotation] }

func (s *sample) total(name corev1.ResourceName) string {
	total := s.Usage[name]
	for _, container := range s.Containers {
		total.Add(container.Usage[name])
	}
	return total.String()
}

// WarnOfSameNames explains the lines that kubectl top prints alike, as it shows no annotation.
func WarnOfSameNames(header http.Header, resource string, page *fanout.Page) error {
	clusters := map[string][]string{}
	var repeated []string
	for _, item := range page.Items {
		var object metav1.PartialObjectMetadata
		if err := json.Unmarshal(item, &object); err != nil {
			return err
		}
		name := path.Join(object.Namespace, object.Name)
		clusters[name] = append(clusters[name], object.Annotations[fanout.ClusterAnnotation])
		if len(clusters[name]) == 2 {
			repeated = append(repeated, name)
		}
	}
	if len(repeated) == 0 {
		return nil
	}
	for i, name := range repeated {
		repeated[i] = fmt.Sprintf("%.320s (%s)", name, fanout.Some(clusters[name]))
	}
	fanout.Warn(header, fmt.Sprintf("some %s have the same name in several members, and kubectl top cannot tell their lines apart: %s; kubectl get %smetrics shows their clusters",
		resource, fanout.Some(repeated), strings.TrimSuffix(resource, "s")))
	return nil
}

func wantsTable(r *http.Request) bool {
	preferred, _, _ := strings.Cut(r.Header.Get("Accept"), ",")
	_, parameters, err := mime.ParseMediaType(preferred)
	return err == nil && parameters["as"] == "Table" && parameters["g"] == metav1.GroupName && parameters["v"] == "v1"
}

// table is made here, because a member's metrics API need not offer one.
func table(r *http.Request, resource string, page *fanout.Page) (*metav1.Table, error) {
	result := &metav1.Table{
		TypeMeta: metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: "Table"},
		ListMeta: page.Metadata,
		ColumnDefinitions: []metav1.TableColumnDefinition{
			{Name: "Name", Type: "string", Format: "name"},
			fanout.ClusterColumn,
			{Name: "CPU", Type: "string", Format: "quantity"},
			{Name: "Memory", Type: "string", Format: "quantity"},
			{Name: "Window", Type: "string", Format: "duration"},
		},
		Rows: []metav1.TableRow{},
	}
	include := metav1.IncludeObjectPolicy(r.URL.Query().Get("includeObject"))
	for _, item := range page.Items {
		var s sample
		if err := json.Unmarshal(item, &s); err != nil {
			return nil, err
		}
		row := metav1.TableRow{Cells: []any{s.Name, s.cluster(), s.total(corev1.ResourceCPU), s.total(corev1.ResourceMemory), s.Window.Duration.String()}}
		switch include {
		case metav1.IncludeNone:
		case metav1.IncludeObject:
			row.Object.Object = s.object(resource)
		default:
			row.Object.Object = &metav1.PartialObjectMetadata{
				TypeMeta:   metav1.TypeMeta{APIVersion: result.APIVersion, Kind: "PartialObjectMetadata"},
				ObjectMeta: s.ObjectMeta,
			}
		}
		result.Rows = append(result.Rows, row)
	}
	return result, nil
}

// object returns the sample with its kind, which the items of a list lack.
func (s *sample) object(resource string) runtime.Object {
	if resource == "nodes" {
		s.TypeMeta = metav1.TypeMeta{APIVersion: discovery.GroupVersion, Kind: "NodeMetrics"}
		return &s.NodeMetrics
	}
	return &metricsv1beta1.PodMetrics{
		TypeMeta:   metav1.TypeMeta{APIVersion: discovery.GroupVersion, Kind: "PodMetrics"},
		ObjectMeta: s.ObjectMeta, Timestamp: s.Timestamp, Window: s.Window, Containers: s.Containers,
	}
}
