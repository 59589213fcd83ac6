package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/capacity"
	"github.com/tideway-io/tideway/pkg/internal/member"
)

// A silent member turns not Ready within probeEvery + probeTimeout + settling.
const (
	probeEvery   = 5 * time.Second
	probeTimeout = 5 * time.Second
	surveyEvery  = 10 * time.Second
	// surveyRest stretches the pause for a large member: it is this many times what a survey takes.
	surveyRest = 20
)

// findings is what a monitor knows. Its parts are replaced, never modified.
type findings struct {
	// probe and survey are the latest verdicts, and nil before the first.
	probe, survey *metav1.Condition
	// verified is true once the member has proved to be the one that the Cluster names.
	verified bool
	// faulted is true once a verdict has been bad.
	faulted bool
	version string
	apis    *apiList
	tally   *capacity.Tally
	// counted is when the tally began.
	counted time.Time
}

// monitor looks at one member through one connection, on goroutines of its own, so that a slow member holds up
// neither a worker nor its own health probe.
type monitor struct {
	id         string
	connection *member.Connection
	stop       context.CancelFunc
	changed    func()
	// pace belongs to the survey's goroutine.
	pace pace

	mu    sync.Mutex
	found findings
}

func startMonitor(ctx context.Context, connection *member.Connection, id string, changed func()) *monitor {
	m := &monitor{id: id, connection: connection, changed: changed}
	ctx, m.stop = context.WithCancel(ctx)
	go repeat(ctx, m.probe)
	go repeat(ctx, m.survey)
	return m
}

func repeat(ctx context.Context, step func(context.Context) (pause time.Duration)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(step(ctx)):
		}
	}
}

func (m *monitor) findings() findings {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.found
}

func (m *monitor) update(change func(*findings)) {
	m.mu.Lock()
	change(&m.found)
	for _, verdict := range []*metav1.Condition{m.found.probe, m.found.survey} {
		m.found.faulted = m.found.faulted || verdict != nil && verdict.Status != metav1.ConditionTrue
	}
	m.mu.Unlock()
	m.changed()
}

// health returns nil while it is too early to say.
func (f findings) health(watchErr error) *metav1.Condition {
	switch {
	case f.probe == nil || f.probe.Status != metav1.ConditionTrue:
		return f.probe
	case f.survey != nil && f.survey.Status == metav1.ConditionTrue && watchErr != nil:
		return new(notReady(clusterv1alpha1.ReasonStatusCollectionFailed, watchErr))
	}
	return f.survey
}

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
	case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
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

func (m *monitor) survey(ctx context.Context) time.Duration {
	began := time.Now()
	if err := m.collect(ctx); err != nil {
		m.update(func(f *findings) { f.survey = new(notReady(clusterv1alpha1.ReasonStatusCollectionFailed, err)) })
		return probeEvery
	}
	return m.pace.after(time.Since(began))
}

// pace is how long the last few surveys took.
type pace [3]time.Duration

// after returns the pause that follows a survey. The quickest counts: size slows every survey, and a hiccup only one.
func (p *pace) after(took time.Duration) time.Duration {
	*p = pace{took, p[0], p[1]}
	return min(max(surveyEvery, surveyRest*slices.Min(p[:])), 5*time.Minute)
}
