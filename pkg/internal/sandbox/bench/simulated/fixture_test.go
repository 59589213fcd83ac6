package simulated

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	testingclock "k8s.io/utils/clock/testing"
)

const aggregatedDocument = `{"kind":"APIGroupDiscoveryList","apiVersion":"apidiscovery.k8s.io/v2","items":[]}`

// fixture is a member with a clock that stands still, and a client for it.
type fixture struct {
	*Member
	kubernetes.Interface
	config *rest.Config
	time   *testingclock.FakeClock
}

// smallCatalog is copied from a server that has four kinds.
func smallCatalog(t *testing.T) *Catalog {
	documents := map[string]string{
		"/version": `{"gitVersion":"v1.34.0"}`,
		"/api":     `{"versions":["v1"]}`,
		"/apis":    `{"groups":[{"name":"apps","versions":[{"groupVersion":"apps/v1","version":"v1"}]}]}`,
		"/api/v1": `{"groupVersion":"v1","resources":[{"name":"namespaces","kind":"Namespace"},
			{"name":"nodes","kind":"Node"},{"name":"pods","kind":"Pod"},{"name":"pods/status","kind":"Pod"}]}`,
		"/apis/apps/v1": `{"groupVersion":"apps/v1","resources":[{"name":"deployments","kind":"Deployment"}]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept") == discovery.AcceptV2 {
			fmt.Fprint(w, aggregatedDocument)
		} else {
			fmt.Fprint(w, documents[r.URL.Path])
		}
	}))
	defer server.Close()
	catalog, err := CopyCatalog(t.Context(), kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}).CoreV1().RESTClient())
	check(t, err)
	return catalog
}

func start(t *testing.T, pods int, contentType string) *fixture {
	clock := testingclock.NewFakeClock(metav1.Unix(1e9, 0).Time)
	member, err := Start(Options{Name: "east", Catalog: smallCatalog(t), Clock: clock, Pods: pods})
	check(t, err)
	t.Cleanup(func() { check(t, member.Close()) })
	config := &rest.Config{Host: member.URL, BearerToken: member.Token, QPS: -1}
	config.CAData, config.ContentType = member.Certificate, contentType
	return &fixture{Member: member, Interface: kubernetes.NewForConfigOrDie(config), config: config, time: clock}
}

func inBothFormats(t *testing.T, pods int, test func(*testing.T, *fixture)) {
	for name, contentType := range map[string]string{"JSON": runtime.ContentTypeJSON, "protobuf": runtime.ContentTypeProtobuf} {
		t.Run(name, func(t *testing.T) { test(t, start(t, pods, contentType)) })
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect takes the next events, each written as its type and its object's name.
func expect(t *testing.T, stream watch.Interface, events ...string) (last metav1.Object) {
	t.Helper()
	for _, want := range events {
		event := <-stream.ResultChan()
		var isObject bool
		if last, isObject = event.Object.(metav1.Object); !isObject {
			t.Fatalf("got %v, want %s", event, want)
		}
		if got := fmt.Sprint(event.Type, " ", last.GetName()); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	return last
}
