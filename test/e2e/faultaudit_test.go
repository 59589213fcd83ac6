//go:build soak

package e2e

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// auditor checks every version of a namespace's Deployments, in the hub and in two members. It reads the sandbox's etcd,
// which has one order for all clusters and does not share their outages.
type auditor struct {
	scope
	etcd *clientv3.Client

	mu sync.Mutex
	// latest is by cluster and name.
	latest map[[2]string]*appsv1.Deployment
	// ready has, by member and name, the counts at which a copy has been ready since the template's last edit.
	ready map[[2]string]sets.Set[int32]
	// fired is the due time of the last firing that changed a workload's count, and firings how many have.
	fired   map[string]time.Time
	firings map[string]int
	// bases are the counts that the user last gave the workloads that have windows.
	bases map[string]int32
	// homes are the members that the policies of the moving workloads name. leave says, by member and name, how many
	// deletions the moves have asked for.
	homes map[string]string
	leave map[[2]string]int
	// verdicts counts the hub's statements that a workload is ready.
	verdicts int
}

// The counts in a fault test. Each says who wrote it. None leaves a member without a share.
const (
	firedCount  = 7
	baseCount   = 2
	windowCount = 4
)

func (s scope) audit() *auditor {
	var state struct{ Sockets string }
	text, err := os.ReadFile(filepath.Join(s.dir, "sandbox.json"))
	if err == nil {
		err = json.Unmarshal(text, &state)
	}
	a := &auditor{
		scope: s, latest: map[[2]string]*appsv1.Deployment{}, ready: map[[2]string]sets.Set[int32]{}, fired: map[string]time.Time{}, firings: map[string]int{},
		bases: map[string]int32{}, homes: map[string]string{}, leave: map[[2]string]int{},
	}
	if err == nil {
		a.etcd, err = clientv3.New(clientv3.Config{Endpoints: []string{"unix://" + filepath.Join(state.Sockets, "etcd")}})
	}
	if err != nil {
		s.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	changes, done := a.etcd.Watch(ctx, "/", clientv3.WithPrefix(), clientv3.WithCreatedNotify()), make(chan struct{})
	<-changes
	s.Cleanup(func() {
		stop()
		<-done
		a.etcd.Close()
	})
	go func() {
		defer close(done)
		for batch := range changes {
			if err := batch.Err(); err != nil && ctx.Err() == nil {
				s.Errorf("the audit has a gap: %v", err)
			}
			for _, event := range batch.Events {
				if key := strings.Split(string(event.Kv.Key), "/"); len(key) == 5 && key[2] == "deployments" && key[3] == s.namespace {
					a.see(key[1], key[4], event.Kv.Value)
				} else if strings.Contains(string(event.Kv.Key), "/propagationpolicies/"+s.namespace+"/") && key[len(key)-1] != "all" {
					a.seeMove(event.Kv.Value)
				}
			}
		}
	}()
	return a
}

// compact returns the oldest revision that is left.
func (a *auditor) compact() int64 {
	now, err := a.etcd.Get(a.Context(), "/")
	if err == nil {
		_, err = a.etcd.Compact(a.Context(), now.Header.Revision)
	}
	if err != nil {
		a.Fatal(err)
	}
	return now.Header.Revision
}

func (a *auditor) seeMove(stored []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var p policyv1alpha1.PropagationPolicy
	if err := json.Unmarshal(stored, &p); err != nil {
		a.Error(err)
	} else if home := p.Spec.Placement.ClusterAffinity.ClusterNames[0]; home != a.homes[p.Name] {
		a.leave[[2]string{a.homes[p.Name], p.Name}]++
		a.homes[p.Name] = home
	}
}

func (a *auditor) see(cluster, name string, stored []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	key := [2]string{cluster, name}
	old := a.latest[key]
	if len(stored) == 0 {
		if delete(a.latest, key); a.leave[key] > 0 {
			a.leave[key]--
		} else {
			a.Errorf("%s was deleted in %s, which nobody asked for", name, cluster)
		}
		return
	}
	d := &appsv1.Deployment{}
	if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(stored, nil, d); err != nil {
		a.Error(err)
		return
	}
	a.latest[key] = d
	if name == "witness" && old != nil && *d.Spec.Replicas < *old.Spec.Replicas {
		a.Errorf("in %s, %s went back from %d to %d, though it has only ever been raised", cluster, name, *old.Spec.Replicas, *d.Spec.Replicas)
	}
	if cluster != "hub" {
		a.noteReady(cluster, name)
		return
	}
	edited := old == nil || *old.Spec.Replicas != *d.Spec.Replicas || imageOf(old) != imageOf(d)
	if edited {
		for _, member := range a.members {
			delete(a.ready, [2]string{member.name, name})
			a.noteReady(member.name, name)
		}
		a.checkCount(old, d)
	}
	if _, moves := a.homes[name]; complete(d) && !moves {
		a.verdicts++
		first, second := a.readyWith("member1", name), a.readyWith("member2", name)
		if !slices.ContainsFunc(first.UnsortedList(), func(n int32) bool { return second.Has(*d.Spec.Replicas - n) }) {
			a.Errorf("the hub calls generation %d of %s ready with %d of %s, but its members have been ready only with %v and %v",
				d.Generation, name, *d.Spec.Replicas, imageOf(d), sets.List(first), sets.List(second))
		}
	}
}

// readyWith is zero for a member without a copy, which it lacks if it was down when the workload was placed.
func (a *auditor) readyWith(member, name string) sets.Set[int32] {
	key := [2]string{member, name}
	if a.latest[key] == nil {
		return sets.New[int32](0)
	}
	return a.ready[key]
}

func imageOf(d *appsv1.Deployment) string { return d.Spec.Template.Spec.Containers[0].Image }

func complete(d *appsv1.Deployment) bool {
	n, s := *d.Spec.Replicas, d.Status
	return s.ObservedGeneration == d.Generation && s.Replicas == n && s.UpdatedReplicas == n && s.AvailableReplicas == n
}

func (a *auditor) noteReady(member, name string) {
	key := [2]string{member, name}
	if held, template := a.latest[key], a.latest[[2]string{"hub", name}]; held != nil && template != nil && complete(held) && imageOf(held) == imageOf(template) {
		a.ready[key] = sets.New(*held.Spec.Replicas).Union(a.ready[key])
	}
}

// checkCount follows a change to a template.
func (a *auditor) checkCount(old, d *appsv1.Deployment) {
	bound, windowed := map[string]int32{"raised": windowCount, "sleeper": 0}[d.Name]
	switch count := *d.Spec.Replicas; {
	case windowed && (old == nil || !ownsCount(d)):
		a.bases[d.Name] = count
	case windowed && count != bound && count != a.bases[d.Name]:
		a.Errorf("%s was given %d replicas, which is neither its base of %d nor its window's", d.Name, count, a.bases[d.Name])
	case count == firedCount:
		var record struct {
			Fired map[string]struct{ Due time.Time }
		}
		_ = json.Unmarshal([]byte(d.Annotations["tideway.io/replicas"]), &record) // without one, the time is zero
		var due time.Time
		for _, firing := range record.Fired {
			due = firing.Due
		}
		if !due.After(a.fired[d.Name]) {
			a.Errorf("the firing that was due at %v was applied to %s after that of %v", due, d.Name, a.fired[d.Name])
		}
		a.fired[d.Name] = due
		a.firings[d.Name]++
	}
}

// ownsCount is true if Tideway was the last to change a workload's count.
func ownsCount(d *appsv1.Deployment) bool {
	return slices.ContainsFunc(d.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "tideway" && entry.Subresource == "" && strings.Contains(entry.FieldsV1.GetRawString(), `"f:replicas"`)
	})
}

func (a *auditor) withCount(count int32) (names []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for key, d := range a.latest {
		if key[0] == "hub" && *d.Spec.Replicas == count {
			names = append(names, key[1])
		}
	}
	return names
}

func (a *auditor) hasItsBase(name string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return *a.latest[[2]string{"hub", name}].Spec.Replicas == a.bases[name]
}

func (a *auditor) countOf(name string) int32 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return *a.latest[[2]string{"hub", name}].Spec.Replicas
}

// converged returns what keeps the fleet from its templates, or nothing.
func (a *auditor) converged() (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var behind []string
	for key, template := range a.latest {
		if key[0] != "hub" {
			continue
		}
		missing := *template.Spec.Replicas
		for _, member := range a.members {
			if held := a.latest[[2]string{member.name, key[1]}]; held != nil && imageOf(held) == imageOf(template) {
				missing -= *held.Spec.Replicas
			}
		}
		if missing != 0 || !complete(template) {
			behind = append(behind, key[1])
		}
	}
	return strings.Join(behind, " "), nil
}
