package watchdog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

var (
	states = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "tideway_watchdog_state", Help: "1 for the state that a Watchdog's dependents are in, by cluster.",
	}, []string{"namespace", "name", "cluster", "state"})
	probes = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "tideway_watchdog_probes_total", Help: "Probes by their result: passing, failing, unknown or error.",
	}, []string{"result"})
)

func observeProbe(finding watchdog.Finding) {
	result := cmp.Or(map[watchdog.Verdict]string{watchdog.Passing: "passing", watchdog.Failing: "failing"}[finding.Verdict], "unknown")
	if finding.Broken {
		result = "error"
	}
	probes.WithLabelValues(result).Inc()
}

func forgetMetrics(key client.ObjectKey) {
	states.DeletePartialMatch(prometheus.Labels{"namespace": key.Namespace, "name": key.Name})
}

func prefix(cluster string) string {
	if cluster == "" {
		return ""
	}
	return cluster + ": "
}

func (p *pass) setConditions() {
	w := p.object
	reason, problems := scalingv1alpha1.ReasonProbing, []string(nil)
	switch invalid := p.invalidDependents(); {
	case p.invalid != "":
		reason, problems = scalingv1alpha1.ReasonInvalidSpec, []string{p.invalid}
	case w.Spec.Suspend:
		reason = scalingv1alpha1.ReasonSuspended
	case len(p.broken) > 0:
		reason, problems = scalingv1alpha1.ReasonProbeFailed, slices.Concat(p.broken, invalid, p.overdue)
	case len(invalid) > 0:
		reason, problems = scalingv1alpha1.ReasonInvalidDependent, slices.Concat(invalid, p.overdue)
	case len(p.overdue) > 0:
		reason, problems = scalingv1alpha1.ReasonTimeout, p.overdue
	case w.Spec.Clusters != nil && len(w.Status.Clusters) == 0 && w.DeletionTimestamp == nil:
		reason, problems = scalingv1alpha1.ReasonProbeFailed, []string{"spec.clusters selects no member"}
	}
	message := strings.Join(problems, "; ")
	if w.Spec.Suspend {
		message = cmp.Or(message, "spec.suspend is set")
	}
	ready := conditions.Of(scalingv1alpha1.ConditionReady, problems == nil, reason, cmp.Or(message, "the dependents are protected"))

	state, holding := scalingv1alpha1.Watching, []string(nil)
	for _, cluster := range w.Status.Clusters {
		if cluster.State != scalingv1alpha1.Watching {
			if holding = append(holding, watchdog.Describe(cluster)); state != scalingv1alpha1.Stopping {
				state = cluster.State
			}
		}
	}
	conditions.Set(&w.Status.Conditions, w.Generation, ready,
		conditions.Of(scalingv1alpha1.ConditionHolding, holding != nil, string(state), cmp.Or(strings.Join(holding, "; "), "nothing is held")))
}

// announce follows the write of the status, with its metrics and an Event for each decision and new failure.
func (p *pass) announce(before scalingv1alpha1.WatchdogStatus) {
	w := p.object
	about := model.About(scalingv1alpha1.GroupVersion.WithKind(scalingv1alpha1.WatchdogKind), w)
	was := map[string]scalingv1alpha1.ClusterStatus{}
	for _, cluster := range before.Clusters {
		was[cluster.Name] = cluster
	}
	for _, cluster := range w.Status.Clusters {
		states.WithLabelValues(w.Namespace, w.Name, cluster.Name, string(cluster.State)).Set(1)
		old := was[cluster.Name]
		if old.State == cluster.State {
			delete(was, cluster.Name)
		}
		switch {
		case cmp.Or(old.State, scalingv1alpha1.Watching) == cluster.State && ptr.Equal(old.Level, cluster.Level):
		case cluster.State == scalingv1alpha1.Watching:
			p.Events.Normal("Restored", prefix(cluster.Name)+"the dependents are released", about)
		case cluster.State == scalingv1alpha1.Restoring:
			p.Events.Normal(string(cluster.State), watchdog.Describe(cluster), about)
		default:
			p.Events.Warning(string(cluster.State), watchdog.Describe(cluster), about)
		}
	}
	for _, old := range was {
		states.DeleteLabelValues(w.Namespace, w.Name, old.Name, string(old.State))
	}

	now, old := meta.FindStatusCondition(w.Status.Conditions, scalingv1alpha1.ConditionReady), meta.FindStatusCondition(before.Conditions, scalingv1alpha1.ConditionReady)
	if now.Status == metav1.ConditionFalse && (old == nil || old.Message != now.Message) {
		p.Events.Warning(now.Reason, now.Message, about)
	}
}
