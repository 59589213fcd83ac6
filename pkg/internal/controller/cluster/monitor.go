package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// A silent member turns not Ready within probeEvery + probeTimeout + debounceFor.
const (
	probeEvery   = 5 * time.Second
	probeTimeout = 5 * time.Second
	surveyEvery  = 10 * time.Second
	// surveyPauseFactor stretches the pause for a large member: it is this many times what a survey takes.
	surveyPauseFactor = 20
)

// findings is what a monitor knows. Its parts are replaced, never modified.
type findings struct {
	// probe is the latest verdict on /readyz. access is the latest on whether the credentials are accepted, by the right
	// cluster. Both are nil before the first.
	probe, access *metav1.Condition
	// verified is true once the member has proved to be the one that the Cluster names.
	verified bool
	// everUnhealthy is true once a verdict has been bad.
	everUnhealthy bool
	version       string
	apis          *apiList
	tally         *capacity.Tally
	// counted is when the tally began.
	counted time.Time
	// surveyed is true once a survey has ended, and failures are the reads that were failing at the end of the latest.
	surveyed bool
	failures []string
}

// monitor looks at one member through one connection, on goroutines of its own, so that a slow member holds up
// neither a worker nor its own health probe.
type monitor struct {
	id         string
	runtime    process.Runtime
	connection *member.Connection
	stop       context.CancelFunc
	changed    func()
	// Only the survey touches these. pause follows from the last survey that read everything.
	durations                        surveyDurations
	pause                            time.Duration
	versionRead, apisRead, tallyRead backoff

	mu    sync.Mutex
	found findings
}

func startMonitor(ctx context.Context, runtime process.Runtime, connection *member.Connection, id string, changed func()) *monitor {
	m := &monitor{id: id, runtime: runtime, connection: connection, changed: changed}
	ctx, m.stop = context.WithCancel(ctx)
	runtime.Go("probe", func() { m.repeat(ctx, m.probe) })
	runtime.Go("survey", func() { m.repeat(ctx, m.survey) })
	return m
}

// repeat runs a step now, and again after each pause that it returns, until ctx ends.
func (m *monitor) repeat(ctx context.Context, step func(context.Context) (pause time.Duration)) {
	if ctx.Err() != nil {
		return
	}
	pause := step(ctx)
	m.runtime.AfterFunc(pause, func() { m.repeat(ctx, step) })
}

func (m *monitor) findings() findings {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.found
}

func (m *monitor) update(change func(*findings)) {
	m.record(change)
	m.changed()
}

// record tells nobody, so that a survey's findings cost one write of the status.
func (m *monitor) record(change func(*findings)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.found)
	for _, verdict := range []*metav1.Condition{m.found.probe, m.found.access} {
		m.found.everUnhealthy = m.found.everUnhealthy || verdict != nil && verdict.Status != metav1.ConditionTrue
	}
}

// health returns nil while it is too early to say. A read that fails for any reason but the credentials takes no
// member's readiness away.
func (f findings) health(watchErr error, wasReady bool) *metav1.Condition {
	switch {
	case f.probe == nil || f.probe.Status != metav1.ConditionTrue:
		return f.probe
	case f.access == nil && len(f.failures) > 0 && wasReady:
		return new(ready())
	case f.access == nil && len(f.failures) > 0:
		return new(notReady(clusterv1alpha1.ReasonStatusCollectionFailed, errors.New(f.failures[0])))
	case f.access != nil && f.access.Status == metav1.ConditionTrue && refused(watchErr):
		return new(notReady(clusterv1alpha1.ReasonStatusCollectionFailed, watchErr))
	}
	return f.access
}

// collected returns the StatusCollected condition, or nil while it is too early to say.
func (f findings) collected(watchErr error) *metav1.Condition {
	if !f.surveyed {
		return nil
	}
	failures := f.failures
	if watchErr != nil && len(failures) == 0 {
		failures = []string{describeFailure("watching the member", watchErr)}
	}
	if len(failures) == 0 {
		return new(conditions.Of(clusterv1alpha1.ClusterConditionStatusCollected, true, clusterv1alpha1.ReasonCollected, "the status is up to date"))
	}
	consequence := "the status keeps what was last read"
	if !f.verified {
		consequence = "nothing is sent to the member until its identity is confirmed"
	}
	message := strings.Join(failures, "; ") + "; " + consequence
	return new(conditions.Of(clusterv1alpha1.ClusterConditionStatusCollected, false, clusterv1alpha1.ReasonReadFailed, message))
}

func refused(err error) bool { return apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) }

func (m *monitor) probe(ctx context.Context) time.Duration {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	server := m.connection.Typed.Discovery().RESTClient()
	err := server.Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		err = server.Get().AbsPath("/healthz").MaxRetries(0).Do(ctx).Error()
	}
	verdict := ready()
	var answer apierrors.APIStatus
	switch {
	case err == nil:
	case refused(err):
		verdict = notReady(clusterv1alpha1.ReasonStatusCollectionFailed, errors.New("the member refuses the hub's token; run tidectl join again to renew it"))
	case errors.As(err, &answer):
		verdict = notReady(clusterv1alpha1.ReasonClusterNotReady, fmt.Errorf("the member's /readyz answers with status %d", answer.Status().Code))
	default:
		verdict = notReady(clusterv1alpha1.ReasonClusterNotReachable, err)
	}
	if last := m.findings().probe; last == nil || last.Reason != verdict.Reason || last.Message != verdict.Message {
		m.update(func(f *findings) { f.probe = &verdict })
	}
	return probeEvery
}

// surveyDurations is how long the last few surveys took.
type surveyDurations [3]time.Duration

// pauseAfter returns the pause that follows a survey. The quickest counts: size slows every survey, and a hiccup only one.
func (p *surveyDurations) pauseAfter(took time.Duration) time.Duration {
	*p = surveyDurations{took, p[0], p[1]}
	return min(max(surveyEvery, surveyPauseFactor*slices.Min(p[:])), 5*time.Minute)
}
