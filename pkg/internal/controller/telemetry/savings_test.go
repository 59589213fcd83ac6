package telemetry

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

var savingsBegin = time.Date(2027, 1, 4, 22, 0, 0, 0, time.UTC)

func savingsAfterTwoHours() *savings {
	return newSavings(clocktesting.NewFakePassiveClock(savingsBegin.Add(2 * time.Hour)))
}

func savingAnnotations(uid types.UID, fewer int64) map[string]string {
	record := history.Savings{UID: uid}
	record.SetRate(history.Rate{Replicas: fewer, MilliCPU: 500}, savingsBegin)
	return map[string]string{history.SavingsAnnotation: record.String()}
}

func (s *savings) addBinding(namespace, name string, fewer int64) *workv1alpha2.ResourceBinding {
	b := &workv1alpha2.ResourceBinding{}
	b.Namespace, b.Spec.Resource.Name, b.Annotations = namespace, name, savingAnnotations("any", fewer)
	s.onBinding(queue.Change[*workv1alpha2.ResourceBinding]{New: b, Object: b})
	return b
}

// scrapeSavings has the series that are not zero.
func scrapeSavings(t testing.TB, s *savings) map[string]float64 {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(s)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	series := map[string]float64{}
	for _, family := range families {
		for _, m := range family.Metric {
			if value := m.Gauge.GetValue(); value != 0 {
				series[family.GetName()+" "+m.Label[1].GetValue()+" "+m.Label[0].GetValue()] = value
			}
		}
	}
	return series
}

func TestSavingsAreSummedByNamespaceUntilNow(t *testing.T) {
	s := savingsAfterTwoHours()
	s.addBinding("shop", "web", 6)
	s.addBinding("shop", "db", 1)
	s.addBinding("shop", "api", -2)
	gone := s.addBinding("blog", "web", 3)
	s.onBinding(queue.Change[*workv1alpha2.ResourceBinding]{Old: gone, Object: gone})
	want := map[string]float64{
		"tideway_window_replica_hours shop saved": 14, "tideway_window_replica_hours shop added": 4,
		"tideway_window_cpu_hours shop saved": 7, "tideway_window_cpu_hours shop added": 2,
	}
	if diff := cmp.Diff(want, scrapeSavings(t, s)); diff != "" {
		t.Error(diff)
	}
}

func TestSavingsThatWereCopiedToAnotherWorkloadDoNotCount(t *testing.T) {
	s := savingsAfterTwoHours()
	for _, kind := range []string{"Deployment", "ReplicaSet"} {
		object := build.Object(fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {namespace: shop, name: web, uid: %[1]s}}", kind))
		object.SetAnnotations(savingAnnotations("Deployment", 6))
		s.onWorkload(templates.Change{Ref: model.RefOf(object), New: object})
	}
	if got := scrapeSavings(t, s)["tideway_window_replica_hours shop saved"]; got != 12 {
		t.Errorf("%v replica-hours were saved, want 12", got)
	}
}

func TestTheSeriesOfSavingsAreBounded(t *testing.T) {
	s := savingsAfterTwoHours()
	for i := range mostNamespaces + 10 {
		s.addBinding(fmt.Sprint("team-", i), "web", 1)
	}
	series := scrapeSavings(t, s)
	if other := series["tideway_window_replica_hours (other) saved"]; len(series) != 2*(mostNamespaces+1) || other != 20 {
		t.Errorf("there are %d series, and the other namespaces have %v hours", len(series), other)
	}
}

func BenchmarkScrapeOfSavings(b *testing.B) {
	s := savingsAfterTwoHours()
	for i := range 10000 {
		s.addBinding(fmt.Sprint("team-", i%100), fmt.Sprint("web-", i), 1)
	}
	for b.Loop() {
		scrapeSavings(b, s)
	}
}
