package measure

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	prommodel "github.com/prometheus/common/model"
	"k8s.io/client-go/rest"
)

// Metrics is the text of a /metrics page.
type Metrics []byte

// Samples parses only the lines of one counter or gauge, since an API server has tens of thousands of others.
func (m Metrics) Samples(name string) (prommodel.Vector, error) {
	var wanted bytes.Buffer
	for line := range bytes.Lines(m) {
		if bytes.HasPrefix(line, []byte(name)) {
			wanted.Write(line)
		}
	}
	parser := expfmt.NewTextParser(prommodel.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&wanted)
	if err != nil || families[name] == nil {
		return nil, err
	}
	return expfmt.ExtractSamples(&expfmt.DecodeOptions{}, families[name])
}

// Sum adds the series of a metric that have a label, written as in state="applied". An empty label takes all.
func (m Metrics) Sum(name, label string) (float64, error) {
	samples, err := m.Samples(name)
	var total float64
	for _, sample := range samples {
		if strings.Contains(sample.Metric.String(), label) {
			total += float64(sample.Value)
		}
	}
	return total, err
}

// Requests are an API server's own counts, with the requests that failed. Reads are gets and lists, and Writes leave out Events.
type Requests struct{ Reads, Writes, Events float64 }

// RequestsOf leaves out Leases, reviews, and any other resources that are named.
func RequestsOf(ctx context.Context, server rest.Interface, ignored ...string) (Requests, error) {
	text, err := server.Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	if err != nil {
		return Requests{}, fmt.Errorf("reading an API server's metrics: %w", err)
	}
	samples, err := Metrics(text).Samples("apiserver_request_total")
	var requests Requests
	for _, sample := range samples {
		switch resource, verb := string(sample.Metric["resource"]), string(sample.Metric["verb"]); {
		case resource == "" || resource == "leases" || strings.HasSuffix(resource, "reviews") || slices.Contains(ignored, resource):
		case verb == "GET" || verb == "LIST":
			requests.Reads += float64(sample.Value)
		case !slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, verb):
		case resource == "events":
			requests.Events += float64(sample.Value)
		default:
			requests.Writes += float64(sample.Value)
		}
	}
	return requests, err
}
