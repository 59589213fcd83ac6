package watchdog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/probe"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const (
	// shortestPause keeps one tenant's interval from being everybody's load.
	shortestPause  = 100 * time.Millisecond
	throttledPause = 10 * time.Second
)

// prober is what is remembered of one probe. It runs in the background, so that no delay and no slow cluster holds
// up another. Its fields are under the reconciler's lock, except leases, which is the running probe's.
type prober struct {
	uid        types.UID
	generation int64
	running    bool
	ended      time.Time
	// jitter is drawn after each probe, and least is the pause that the server asked for.
	jitter  float64
	least   time.Duration
	finding watchdog.Finding
	streak  watchdog.Streak
	leases  *watchdog.Leases
}

func (r *reconciler) keepProbers(key client.ObjectKey, clusters []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.probers[key], func(cluster string, _ *prober) bool { return !slices.Contains(clusters, cluster) })
	if len(clusters) == 0 {
		delete(r.probers, key)
	} else if r.probers[key] == nil {
		r.probers[key] = map[string]*prober{}
	}
}

// probe returns the last finding in a cluster and the verdict of the last few, and starts the next probe if it is due.
func (p *pass) probe(cluster string) (watchdog.Finding, watchdog.Verdict) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w, state := p.object, p.probers[p.key][cluster]
	if state == nil || state.uid != w.UID || state.generation != w.Generation {
		// An edit may have changed what is probed, so the streak begins again. What was seen of the leases still holds.
		next := &prober{uid: w.UID, generation: w.Generation, leases: &watchdog.Leases{}}
		if state != nil && !state.running {
			next.leases = state.leases
		}
		state, p.probers[p.key][cluster] = next, next
	}
	pause := max(time.Duration(float64(p.settings.Interval)*(1+state.jitter*p.settings.Jitter)), state.least, shortestPause)
	due := state.ended.Add(pause)
	if state.ended.IsZero() {
		due = w.CreationTimestamp.Add(p.settings.InitialDelay)
	}
	switch {
	case state.running:
	case p.now.Before(due):
		p.wakeAt(due)
	default:
		state.running = true
		go p.run(p.key, w.DeepCopy(), cluster, state)
	}
	return state.finding, state.streak.Verdict(p.settings)
}

func (r *reconciler) run(key client.ObjectKey, w *scalingv1alpha1.Watchdog, cluster string, state *prober) {
	var finding watchdog.Finding
	var err error
	if w.Spec.DependsOn != nil {
		finding = r.probeWorkload(r.lifetime, w, cluster)
	} else {
		finding, err = r.probeLeases(r.lifetime, w, cluster, state.leases)
	}
	observeProbe(finding)
	r.mu.Lock()
	state.running, state.ended, state.finding, state.jitter, state.least = false, r.clock.Now(), finding, rand.Float64(), 0
	if state.streak.Add(finding.Verdict); errors.Is(err, probe.ErrThrottled) {
		state.least = throttledPause
	}
	r.mu.Unlock()
	r.queue.Push(queue.News, key)
}

// memberConnection returns nil, with the finding, for a member that cannot be asked.
func (r *reconciler) memberConnection(ctx context.Context, name string) (*member.Connection, watchdog.Finding) {
	if connection := r.Dispatcher.Connection(name); connection != nil {
		return connection, watchdog.Finding{}
	}
	if sources.ClusterReady(ctx, r.cache, name) {
		return nil, watchdog.Finding{} // this process has only just begun
	}
	return nil, watchdog.Broken("the cluster is not Ready")
}

// probeLeases also returns the error behind a finding that is Broken, if the probed server was the cause.
func (r *reconciler) probeLeases(ctx context.Context, w *scalingv1alpha1.Watchdog, cluster string, leases *watchdog.Leases) (watchdog.Finding, error) {
	settings := watchdog.SettingsOf(w.Spec)
	var site watchdog.Site
	var server kubernetes.Interface
	if cluster != "" {
		connection, finding := r.memberConnection(ctx, cluster)
		if connection == nil {
			if finding.Broken {
				leases.Unreachable()
			}
			return finding, nil
		}
		server = connection.Typed
	} else {
		var finding watchdog.Finding
		if server, site, finding = r.outsider(ctx, w); server == nil {
			return finding, nil
		}
	}
	renewed, err := probe.Leases(ctx, server, settings.ProbeTimeout, site.Counts)
	if err != nil {
		leases.Unreachable()
		return watchdog.Broken("%v", err), err
	}
	settings.Grace = cmp.Or(site.Grace, settings.Grace)
	return leases.Judge(renewed, settings, r.clock.Now()), nil
}

// outsider connects to the cluster in a Watchdog's Secret, which is read afresh, or else returns the finding.
func (r *reconciler) outsider(ctx context.Context, w *scalingv1alpha1.Watchdog) (kubernetes.Interface, watchdog.Site, watchdog.Finding) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	served := func(err error) error {
		if errors.Is(err, model.ErrNotServed) {
			return nil
		}
		return err
	}
	machines, machinesErr := r.Store.List(ctx, watchdog.MachineKind, w.Namespace)
	cluster, clusterErr := r.Store.Get(ctx, model.Ref{GroupKind: watchdog.ClusterKind, Name: w.Namespace})
	site, err := watchdog.SiteOf(machines, cluster)
	if err = errors.Join(served(machinesErr), served(clusterErr), err); err != nil {
		return nil, site, watchdog.Broken("%v", err)
	}
	if site.Resting != "" {
		return nil, site, watchdog.Finding{Verdict: watchdog.Off, Message: site.Resting}
	}

	kubeconfig, destination, err := r.readKubeconfig(ctx, w)
	if err != nil {
		return nil, site, watchdog.Broken("spec.kubeConfigSecretName: %v", err)
	}
	if refusal, allowed := watchdog.MayCall(w, destination); !allowed {
		return nil, site, refusal
	}
	server, err := probe.Connect(kubeconfig)
	if err != nil {
		return nil, site, watchdog.Broken("spec.kubeConfigSecretName: %v", errRefused(w, err))
	}
	return server, site, watchdog.Finding{}
}

// probeWorkload asks a member itself, where the workload may be the member's own. One that exists nowhere is more likely
// a mistake than an outage, and stops nothing.
func (r *reconciler) probeWorkload(ctx context.Context, w *scalingv1alpha1.Watchdog, cluster string) watchdog.Finding {
	ctx, cancel := context.WithTimeout(ctx, watchdog.SettingsOf(w.Spec).ProbeTimeout)
	defer cancel()
	d := r.read(ctx, targets.Named(w, *w.Spec.DependsOn))
	name, object := d.ref.GroupKind.Kind+" "+d.ref.Name, d.object
	switch {
	case d.problem != "":
		return watchdog.Broken("spec.dependsOn: %s: %s", name, d.problem)
	case d.unread:
		return watchdog.Finding{Message: name + " cannot be read now"}
	case cluster != "":
		connection, finding := r.memberConnection(ctx, cluster)
		if connection == nil {
			return finding
		}
		var err error
		object, err = connection.Dynamic.Resource(d.kind.Resource).Namespace(w.Namespace).Get(ctx, d.ref.Name, metav1.GetOptions{})
		if client.IgnoreNotFound(err) != nil || apierrors.IsUnexpectedServerError(err) {
			return watchdog.Broken("%s cannot be read in the member", name)
		}
	}
	if object == nil && d.plan == nil {
		return watchdog.Broken("spec.dependsOn: %s does not exist; create it, or correct the name", name)
	}
	if object != nil {
		status, _ := object.Object["status"].(map[string]any)
		if ready, _ := d.kind.Ready(status, object.GetGeneration()); ready > 0 {
			return watchdog.Finding{Verdict: watchdog.Passing, Message: name + " has a ready replica"}
		}
	}
	return watchdog.Finding{Verdict: watchdog.Failing, Message: name + " has no ready replica"}
}
