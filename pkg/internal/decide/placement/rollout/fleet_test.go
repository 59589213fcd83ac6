package rollout

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	old  = "0a"
	next = "0b"
)

var healthy = Observation{Heard: true, Applied: true, Healthy: true, Counted: true, Wanted: 4, Ready: 4, Generation: 2}

// fleet is a workload at the revision old, whose members report what a test says. It is their Members.
type fleet struct {
	testing.TB
	in      Input
	now     time.Time
	outcome Outcome
	// reports are about whichever revision a cluster is asked for. A cluster without one is not heard.
	reports  map[string]Observation
	arrivals map[string]Arrival
}

// newFleet has the clusters c1 and up, with one replica more in each than in the one before.
func newFleet(t testing.TB, clusters int, strategy string) *fleet {
	f := &fleet{TB: t, now: time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC), reports: map[string]Observation{}, arrivals: map[string]Arrival{}}
	f.in = Input{
		Progress: AlreadyRunning(Revision{Name: old}, f.now), OnHub: Revision{Name: next}, Strategy: &rolloutv1alpha1.StrategySpec{},
		CanRollBack: true, Members: f,
	}
	if err := yaml.UnmarshalStrict([]byte(strategy), f.in.Strategy); err != nil {
		t.Fatal(err)
	}
	for i := range clusters {
		cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("c", i+1)}}
		f.in.Copies = append(f.in.Copies, Copy{Cluster: cluster, Share: int32(i + 1)})
	}
	return f
}

// after lets time pass, and decides until nothing changes. Each Progress is stored as the hub would store it.
func (f *fleet) after(d time.Duration) *fleet {
	f.Helper()
	f.now = f.now.Add(d)
	for range 10 {
		f.outcome = Decide(f.in, f.now)
		text, err := json.Marshal(f.outcome.Progress)
		stored := &Progress{}
		if err == nil {
			err = json.Unmarshal(text, stored)
		}
		if err != nil || stored.Check() != nil {
			f.Fatalf("%s cannot be stored: %v, %v", text, err, stored.Check())
		}
		settled := reflect.DeepEqual(stored, f.in.Progress) && reflect.DeepEqual(f.outcome.Requests, f.in.Requests)
		f.in.Progress, f.in.Requests = stored, f.outcome.Requests
		if settled {
			return f
		}
	}
	f.Fatal("the decisions do not settle")
	return f
}

// report has some clusters report the same, and decides.
func (f *fleet) report(seen Observation, clusters ...string) *fleet {
	f.Helper()
	for _, cluster := range clusters {
		f.reports[cluster] = seen
	}
	return f.after(0)
}

func (f *fleet) setAvailable(available bool, clusters ...string) *fleet {
	for i, c := range f.in.Copies {
		if slices.Contains(clusters, c.Cluster.Name) {
			f.in.Copies[i].Unavailable = map[bool]string{false: "it is down"}[available]
		}
	}
	return f
}

// expect compares the phase and each cluster's state, which has a + if the cluster has the revision next.
func (f *fleet) expect(want string) *fleet {
	f.Helper()
	var object rolloutv1alpha1.StagedRollout
	f.outcome.Show(&object, model.Ref{}, model.Wait{})
	states := map[string]string{}
	for _, c := range object.Status.Clusters {
		states[c.Name] = string(c.State) + map[string]string{next: "+"}[c.Revision]
	}
	got := string(object.Status.Phase) + ":"
	for _, name := range slices.Sorted(maps.Keys(states)) {
		got += " " + states[name]
	}
	if got != want {
		f.Fatalf("got %q (%s), want %q", got, object.Status.Message, want)
	}
	return f
}

func (f *fleet) expectMessage(part string) *fleet {
	f.Helper()
	if !strings.Contains(f.outcome.Message, part) {
		f.Fatalf("the message is %q, want %q in it", f.outcome.Message, part)
	}
	return f
}

func (f *fleet) Look(cluster, revision string) Observation {
	seen := f.reports[cluster]
	if f.in.Progress.Of(cluster).Revision != revision {
		return Observation{Conditions: seen.Conditions} // the order has yet to be given
	}
	return seen
}

func (f *fleet) Dependencies(cluster, _, _ string) Arrival { return f.arrivals[cluster] }
func (f *fleet) SharesDependencies(string) bool            { return false }
func (f *fleet) Same(string, Revision, Revision) bool      { return false }
func (f *fleet) ConfigDigest(_, _ string) string           { return "" }
func (f *fleet) Lacks(string) string                       { return "" }

func (f *fleet) AnySelected(selector *policyv1alpha1.ClusterAffinity) bool {
	return slices.ContainsFunc(f.in.Copies, func(c Copy) bool { return placement.Selects(selector, c.Cluster) })
}

// with returns healthy, changed.
func with(change func(*Observation)) Observation {
	seen := healthy
	change(&seen)
	return seen
}

func short(ready, wanted int32) Observation {
	return with(func(o *Observation) { o.Healthy, o.Ready, o.Wanted = false, ready, wanted })
}
