// Package migrate moves a stopped Karmada's fleet to a Tideway hub, and leaves the members' workloads running.
//
// Every template arrives on hold, which the hub honours. A template is released only when its policies and its binding
// are on the hub and its copies are marked as the hub's, so the hub may run throughout and a run may end at any point.
// Nothing is written to Karmada.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

const (
	fieldManager   = "tidectl-migrate"
	requestTimeout = 30 * time.Second
	pollEvery      = 200 * time.Millisecond
	parallelism    = 8
)

// Options names the two sides of a migration.
type Options struct {
	Karmada, Hub *rest.Config
	// Members are ways to reach members, by name, to use instead of the credentials that their Clusters have.
	Members map[string]*rest.Config
	// DryRun makes the checks and changes nothing.
	DryRun bool
	// Force hands a template over even if that may change its copies, or a member cannot be reached.
	Force bool
	// Wait is how long the hub is given to read the clusters and the policies.
	Wait time.Duration
}

// server is Karmada's API server or the hub.
type server struct {
	client.Client
	dynamic dynamic.Interface
	config  *rest.Config
	// id is the UID of its kube-system namespace.
	id string
}

func dial(ctx context.Context, config *rest.Config) (s server, err error) {
	s.config = rest.CopyConfig(config)
	s.config.Timeout, s.config.QPS, s.config.UserAgent, s.config.WarningHandler = requestTimeout, -1, fieldManager, rest.NoWarnings{}
	if s.Client, err = client.New(s.config, client.Options{Scheme: scheme.New()}); err != nil {
		return s, err
	}
	if s.dynamic, err = dynamic.NewForConfig(s.config); err != nil {
		return s, err
	}
	var system corev1.Namespace
	err = s.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)
	s.id = string(system.UID)
	return s, err
}

// migration is one run.
type migration struct {
	Options
	karmada, hub server
	identity     string
	report       *Report
	// kinds are Karmada's.
	kinds *templates.Store
	// finished is the creation time of the newest object in the last run that left nothing undone, or zero.
	finished time.Time

	// renewed is when each of Karmada's leases last was, as the run began.
	renewed map[string]time.Time

	items []*item
	// fleet is what the hub had before this run, and members are Karmada's clusters.
	fleet   []clusterv1alpha1.Cluster
	members map[string]*member
	rules   rules
}

// Run migrates. An error means that it stopped early; the report says what was done and what was not, in either case.
func Run(ctx context.Context, options Options) (*Report, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := &migration{Options: options, report: newReport(options.DryRun), members: map[string]*member{}}
	for _, step := range []func(context.Context) error{
		m.connect, m.checkStopped, m.read, m.checkClusters,
		m.copying(stageDefinitions), m.awaitDefinitions, m.copying(stageNamespaces, stageCredentials, stageClusters), m.connectMembers,
		m.copying(stageAccounts, stageTemplates, stageClusterTemplates, stagePolicies),
		m.readRules, m.inspect, m.copyBindings, m.awaitHub, m.checkStillStopped, m.handOver,
		m.copying(stageScalers), m.finish,
	} {
		if err := step(ctx); err != nil {
			m.report.Error = err.Error()
			return m.report, err
		}
	}
	return m.report, nil
}

func (m *migration) connect(ctx context.Context) (err error) {
	if m.karmada, err = dial(ctx, m.Karmada); err != nil {
		return fmt.Errorf("cannot use Karmada's API server; check --from-kubeconfig, and keep that server running: %w", err)
	}
	if m.hub, err = dial(ctx, m.Hub); err != nil {
		return fmt.Errorf("cannot use the hub; check its kubeconfig and that it is up: %w", err)
	}
	if m.hub.id == m.karmada.id {
		return errors.New("--from-kubeconfig and --kubeconfig lead to the same API server; the hub needs one of its own")
	}
	if m.identity, err = install.MigrationTarget(ctx, m.hub); err != nil {
		return err
	}
	record := m.record()
	if err := m.hub.Get(ctx, client.ObjectKeyFromObject(record), record); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the record of an earlier migration: %w", err)
	}
	m.finished, _ = time.Parse(time.RFC3339, record.Data["newest"]) // none is long ago
	return nil
}

// record exists once a migration from this Karmada has finished. It keeps a later run from bringing back what has been
// deleted on the hub since.
func (m *migration) record() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: install.Namespace, Name: "tideway-migration-" + m.karmada.id}}
}

func (m *migration) finish(ctx context.Context) error {
	newest := m.finished
	for _, it := range m.items {
		if created := it.source.GetCreationTimestamp(); created.After(newest) {
			newest = created.Time
		}
	}
	if m.DryRun || !m.report.Complete() || newest.Equal(m.finished) {
		return nil
	}
	record := m.record()
	record.Data = map[string]string{"newest": newest.UTC().Format(time.RFC3339)}
	if m.finished.IsZero() {
		return client.IgnoreAlreadyExists(m.hub.Create(ctx, record))
	}
	return m.hub.Update(ctx, record)
}

// each calls fn for the items that are wanted, several at a time, and stops at the first error.
func (m *migration) each(ctx context.Context, wanted func(*item) bool, fn func(context.Context, *item) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for _, it := range slices.DeleteFunc(slices.Clone(m.items), func(it *item) bool { return !wanted(it) }) {
		group.Go(func() error {
			if err := fn(ctx, it); err != nil {
				return fmt.Errorf("%s: %w; run this again to go on", it, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (m *migration) dryRun() []string {
	if m.DryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}
