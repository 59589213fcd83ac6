package watchdog

import (
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/probe"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// runProbe makes one probe, and leaves its result for the next pass, which decides when the next probe is due.
func (r *reconciler) runProbe(w *scalingv1alpha1.Watchdog, request watchdog.Probe) {
	ctx, cluster := r.lifetime, request.ID.Cluster
	var result watchdog.Result
	switch {
	case w.Spec.DependsOn != nil:
		result = watchdog.Result{Finding: r.probeDependency(ctx, w, cluster), Leases: request.Leases}
	case cluster == "":
		result = r.probeByKubeconfig(ctx, w, request.Leases)
	default:
		result = r.probeMember(ctx, w, cluster, request.Leases)
	}
	result.ID, result.Ended = request.ID, r.mgr.Now()
	countProbe(result.Finding)

	key := client.ObjectKeyFromObject(w)
	r.tracker.addResult(key, result)
	r.queue.PushAfter(queue.News, member.GatherTime(len(w.Status.Clusters)), key)
}

// withoutConnection is the finding for a member that cannot be asked. If that is Ready, this process has only just begun.
func (r *reconciler) withoutConnection(ctx context.Context, cluster string) watchdog.Finding {
	if sources.ClusterReady(ctx, r.mgr.Cache(), cluster) {
		return watchdog.Finding{}
	}
	return watchdog.Broken("the cluster is not Ready")
}

func (r *reconciler) probeMember(ctx context.Context, w *scalingv1alpha1.Watchdog, cluster string, leases watchdog.Leases) watchdog.Result {
	if connection := r.Fleet.Member(cluster).Connection(); connection != nil {
		return r.probeLeases(ctx, w, connection.Typed, watchdog.Site{}, leases)
	}
	finding := r.withoutConnection(ctx, cluster)
	if finding.Broken {
		leases.Unreachable()
	}
	return watchdog.Result{Finding: finding, Leases: leases}
}

func (r *reconciler) probeLeases(ctx context.Context, w *scalingv1alpha1.Watchdog, server member.Clientset, site watchdog.Site, leases watchdog.Leases) watchdog.Result {
	settings := watchdog.SettingsOf(w.Spec)
	renewed, err := probe.Leases(ctx, server, settings.ProbeTimeout, site.Counts)
	if err != nil {
		leases.Unreachable()
		return watchdog.Result{Finding: watchdog.Broken("%v", err), Leases: leases, Throttled: errors.Is(err, probe.ErrThrottled)}
	}
	settings.Grace = cmp.Or(site.Grace, settings.Grace)
	finding := leases.Judge(renewed, settings, r.mgr.Now())
	return watchdog.Result{Finding: finding, Leases: leases}
}

// probeDependency asks a member itself, since the workload may be the member's own.
func (r *reconciler) probeDependency(ctx context.Context, w *scalingv1alpha1.Watchdog, cluster string) watchdog.Finding {
	ctx, cancel := context.WithTimeout(ctx, watchdog.SettingsOf(w.Spec).ProbeTimeout)
	defer cancel()
	dependency := r.readWorkload(ctx, targets.Named(w, *w.Spec.DependsOn))
	if finding, allowed := watchdog.MayAskAbout(dependency); !allowed {
		return finding
	}
	if cluster == "" {
		return watchdog.JudgeDependency(dependency, dependency.Object) // the cache is that of the probed cluster
	}

	connection := r.Fleet.Member(cluster).Connection()
	if connection == nil {
		return r.withoutConnection(ctx, cluster)
	}
	resource := sources.AsServedBy(ctx, r.mgr.Cache(), cluster, dependency.Kind.Resource)
	found, err := connection.Dynamic.Resource(resource).Namespace(w.Namespace).Get(ctx, dependency.Ref.Name, metav1.GetOptions{})
	if client.IgnoreNotFound(err) != nil || apierrors.IsUnexpectedServerError(err) {
		return watchdog.Broken("%s cannot be read in the member", dependency.Title())
	}
	return watchdog.JudgeDependency(dependency, found)
}
