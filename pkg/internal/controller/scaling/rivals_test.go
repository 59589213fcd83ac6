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

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/member/samples"
	"github.com/tideway-io/tideway/pkg/internal/model"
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
	named := func(name string) model.Ref { return model.NewRef("apps/v1", "Deployment", "shop", name) }
	left, right, third := named("left"), named("right"), named("third")
	var now time.Time
	done := make(chan model.Ref)

	type step func(*testing.T, *sampler)
	read := func(ref model.Ref, places ...place) step {
		return func(_ *testing.T, s *sampler) {
			s.start(ref, round{name: ref.Name, places: places, began: now, period: period,
				query: samples.Query{Resource: appsv1.SchemeGroupVersion.WithResource("deployments"), Namespace: ref.Namespace, Name: ref.Name}})
			<-done
		}
	}
	// evaluate reads left, and checks what it may do.
	evaluate := func(want string, places ...place) step {
		return func(t *testing.T, s *sampler) {
			read(left, places...)(t, s)
			sites, _ := s.take(left, basis{})
			got := free
			if !s.comparable(left, sites, now, func() []model.Ref { return []model.Ref{left, right} }) {
				got = waits
			} else if rival := s.rival(left, sites); rival != "" {
				got = "is stopped by " + rival
			}
			if got != want {
				t.Errorf("at %s, left %s; want that it %s", now.Format(time.TimeOnly), got, want)
			}
		}
	}
	after := func(d time.Duration) step { return func(*testing.T, *sampler) { now = now.Add(d) } }
	east, eastFails := answering(t, "east", http.StatusOK, "app=web"), answering(t, "east", http.StatusInternalServerError, "")
	west := answering(t, "west", http.StatusOK, "app=web")
	var (
		same          = read(right, east)
		different     = read(right, answering(t, "east", http.StatusOK, "app=api"))
		noSelector    = read(right, answering(t, "east", http.StatusOK, ""))
		absent        = read(right, answering(t, "east", http.StatusNotFound, ""))
		fails         = read(right, eastFails)
		failsInWest   = read(right, answering(t, "west", http.StatusInternalServerError, ""))
		notReady      = read(right, place{site: autoscale.Site{Cluster: "east", Problem: "the cluster is not Ready"}})
		failsOnTheHub = func(_ *testing.T, s *sampler) { s.interrupt(right) }
		paused        = func(_ *testing.T, s *sampler) { s.pause(right) }

		isFree, isStopped, isWaiting = evaluate(free, east), evaluate(stopped, east), evaluate(waits, east)
		nearly, second               = after(period + rivalPatience - time.Second), after(time.Second)
	)
	for name, steps := range map[string][]step{
		"never looked at":                       {isWaiting, nearly, isWaiting, second, isFree, second, isFree},
		"the same pods":                         {same, isStopped},
		"other pods":                            {same, isStopped, different, isFree},
		"no selector":                           {same, isStopped, noSelector, isFree},
		"no such workload":                      {same, isStopped, absent, isFree},
		"paused":                                {same, isStopped, paused, isFree},
		"moved to another cluster":              {same, isStopped, failsInWest, isFree},
		"later reads fail":                      {same, fails, isStopped, nearly, nearly, fails, isStopped},
		"the cluster is no longer up":           {same, notReady, isStopped},
		"a later read on the hub fails":         {same, failsOnTheHub, isStopped},
		"other pods, then a failure":            {different, fails, isFree},
		"every read fails":                      {fails, isWaiting, nearly, fails, isWaiting, second, isFree, fails, isFree},
		"the first read on the hub fails":       {failsOnTheHub, isWaiting, same, isStopped},
		"the cluster was never up":              {notReady, isWaiting, same, isStopped},
		"left's own read fails":                 {same, evaluate(stopped, east, west), evaluate(stopped, eastFails, west), evaluate(stopped, eastFails, west)},
		"and the rival is paused meanwhile":     {same, isStopped, paused, evaluate(free, eastFails, west)},
		"left's failures do not renew its wait": {fails, isWaiting, nearly, evaluate(free, eastFails), second, isFree},
		"each neighbour has its own wait":       {failsInWest, read(third, eastFails), isWaiting, nearly, second, isFree, fails, isWaiting},
		"and a new one once it has been read":   {fails, isWaiting, nearly, second, read(right, west), fails, isWaiting},
	} {
		t.Run(name, func(t *testing.T) {
			now = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
			s := newSampler(t.Context(), func(ref model.Ref) { done <- ref })
			for _, step := range steps {
				step(t, s)
			}
		})
	}
}
