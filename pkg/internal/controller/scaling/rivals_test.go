package scaling

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/samples"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

// answering is a cluster with one pod, labelled app=web, that gives every workload's scale this status and selector.
func answering(t *testing.T, cluster string, status int, selector string) place {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := `{"kind": "PodList", "apiVersion": "v1", "items": [{"metadata": {"name": "a", "labels": {"app": "web"}}}]}`
		w.Header().Set("Content-Type", "application/json")
		if strings.HasSuffix(r.URL.Path, "/scale") {
			w.WriteHeader(status)
			body = `{"status": {"selector": "` + selector + `"}}`
		}
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return place{autoscale.Site{Cluster: cluster}, kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1})}
}

func TestARivalThatCannotBeReadIsNotTakenForGone(t *testing.T) {
	const period = 15 * time.Second
	const free, stopped, waits = "is free", "is stopped by right", "waits"
	left, right := templates.NewRef("apps/v1", "Deployment", "shop", "left"), templates.NewRef("apps/v1", "Deployment", "shop", "right")
	began, done := time.Now(), make(chan templates.Ref)
	type step func(*sampler)
	read := func(ref templates.Ref, p place) step {
		return func(s *sampler) {
			s.start(ref, round{name: ref.Name, places: []place{p}, began: began, period: period,
				query: samples.Query{Resource: appsv1.SchemeGroupVersion.WithResource("deployments"), Namespace: ref.Namespace, Name: ref.Name}})
			<-done
		}
	}
	east := answering(t, "east", http.StatusOK, "app=web")
	var (
		same          = read(right, east)
		different     = read(right, answering(t, "east", http.StatusOK, "app=api"))
		noSelector    = read(right, answering(t, "east", http.StatusOK, ""))
		absent        = read(right, answering(t, "east", http.StatusNotFound, ""))
		fails         = read(right, answering(t, "east", http.StatusInternalServerError, ""))
		failsInWest   = read(right, answering(t, "west", http.StatusInternalServerError, ""))
		notReady      = read(right, place{site: autoscale.Site{Cluster: "east", Problem: "the cluster is not Ready"}})
		failsOnTheHub = func(s *sampler) { s.interrupt(right) }
		paused        = func(s *sampler) { s.pause(right) }
	)
	for name, c := range map[string]struct {
		steps []step
		want  string
	}{
		"not yet looked at":             {nil, waits},
		"the same pods":                 {[]step{same}, stopped},
		"other pods":                    {[]step{same, different}, free},
		"no selector":                   {[]step{same, noSelector}, free},
		"no such workload":              {[]step{same, absent}, free},
		"paused":                        {[]step{same, paused}, free},
		"moved to another cluster":      {[]step{same, failsInWest}, free},
		"later reads fail":              {[]step{same, fails, fails}, stopped},
		"the cluster is no longer up":   {[]step{same, notReady}, stopped},
		"a later read on the hub fails": {[]step{same, failsOnTheHub}, stopped},
		"other pods, then a failure":    {[]step{different, fails}, free},
		"the first read fails":          {[]step{fails}, waits},
		"the first on the hub fails":    {[]step{failsOnTheHub}, waits},
		"the cluster was never up":      {[]step{notReady}, waits},
		"only the first read fails":     {[]step{fails, same}, stopped},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSampler(t.Context(), func(ref templates.Ref) { done <- ref })
			for _, step := range c.steps {
				step(s)
			}
			check := func(after time.Duration, want string) {
				t.Helper()
				read(left, east)(s)
				sites, _ := s.take(left, basis{})
				got := free
				if !s.comparable(left, sites, began.Add(after), func() []templates.Ref { return []templates.Ref{left, right} }) {
					got = waits
				} else if rival := s.rival(left, sites); rival != "" {
					got = "is stopped by " + rival
				}
				if got != want {
					t.Errorf("after %s, left %s; want that it %s", after, got, want)
				}
			}
			check(0, c.want)
			check(period+rivalPatience-time.Second, c.want)
			// A neighbour that stays unreadable costs one wait, and not one for each evaluation.
			for _, after := range []time.Duration{period + rivalPatience, 2*period + rivalPatience} {
				check(after, strings.Replace(c.want, waits, free, 1))
			}
		})
	}
}
