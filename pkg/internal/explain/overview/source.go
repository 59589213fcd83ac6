package overview

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

const (
	leaseName = "tideway-hub"

	beatEvery, beatTimeout = 2 * time.Second, 5 * time.Second
	// A model is rebuilt at least this often, since some problems come with time alone.
	oldestModel = 5 * time.Second
	// buildRest is the pause after a build, as a multiple of the time that it took.
	buildRest = 3
)

var (
	// ErrUnreachable means that the API server gave no usable answer.
	ErrUnreachable = errors.New("cannot reach the API server")
	// ErrNotInstalled means that it is neither a hub nor a standalone cluster.
	ErrNotInstalled = errors.New("this API server does not have Tideway's kinds; check the kubeconfig, or run tideway hub or tideway standalone against it")
)

// Scope says which namespaces to read.
type Scope struct {
	// Only is the one to keep to, or empty for all.
	Only string
	// Own is the one to fall back on, for a kind that the caller may not list everywhere.
	Own string
}

// Source watches a hub or a standalone cluster with its caller's rights. Model may be called at any time, but Refresh and
// Follow only from one goroutine.
type Source struct {
	scope Scope
	// once has it list each kind, and watch none.
	once    bool
	config  *rest.Config
	patient rest.Interface
	typed   kubernetes.Interface
	dynamic dynamic.Interface
	mapper  meta.RESTMapper
	// changes counts what has made the model out of date. skew is how far the server's clock is ahead of ours.
	changes, skew atomic.Int64

	mu    sync.Mutex
	hub   Hub
	feeds map[schema.GroupKind]*feed
	view  fleetView

	building      sync.Mutex
	model         *Model
	builtFrom     int64
	restUntil     time.Time
	forecastCache forecastCache
}

// NewSource sends nothing.
func NewSource(config *rest.Config, scope Scope) (*Source, error) {
	s := &Source{scope: scope, feeds: map[schema.GroupKind]*feed{}, hub: Hub{Server: config.Host, Namespace: scope.Only, Leadership: LeaderUnknown}}
	if address, err := url.Parse(config.Host); err == nil && address.User != nil {
		s.hub.Server = address.Redacted()
	}
	brisk := lookup.Interactive(config)
	brisk.Wrap(func(inner http.RoundTripper) http.RoundTripper { return clockReader{inner, &s.skew} })
	s.config = brisk
	httpClient, err := rest.HTTPClientFor(brisk)
	if err != nil {
		return nil, fmt.Errorf("using the kubeconfig: %w", err)
	}
	patient := lookup.Interactive(config)
	patient.Timeout = 0 // it would end every watch
	var errs [3]error
	s.typed, errs[0] = kubernetes.NewForConfigAndClient(brisk, httpClient)
	s.mapper, errs[1] = apiutil.NewDynamicRESTMapper(brisk, httpClient)
	s.patient, errs[2] = rest.UnversionedRESTClientFor(dynamic.ConfigFor(patient))
	s.dynamic = dynamic.New(s.patient)
	return s, errors.Join(errs[:]...)
}

// Read returns the model of one moment.
func Read(ctx context.Context, config *rest.Config, scope Scope) (*Model, error) {
	s, err := NewSource(config, scope)
	if err == nil {
		s.once = true
		err = s.Refresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s.Model(), nil
}

// Refresh checks that the server answers, and starts the watches that are missing. They last until ctx ends.
func (s *Source) Refresh(ctx context.Context) error {
	ctx = logr.NewContext(ctx, logr.Discard()) // a failing watch is a note in the model
	asked := time.Now()
	lease, err := s.lease(ctx)
	asked = asked.Add(time.Duration(s.skew.Load())) // the lists may take longer than a Lease lasts
	known := err == nil || apierrors.IsNotFound(err)
	if known || apierrors.IsForbidden(err) {
		err = s.startFeeds(ctx)
	}
	if err == nil {
		s.refreshView(ctx)
	}
	switch {
	case apierrors.IsUnauthorized(err):
		err = errors.New("the API server refuses the kubeconfig's credentials; they may have expired, so get new ones")
	case err != nil && !errors.Is(err, ErrNotInstalled):
		if failed, is := errors.AsType[*url.Error](err); is {
			err = failed.Err
		}
		err = fmt.Errorf("%w at %s: %w; check that it is running, and the kubeconfig", ErrUnreachable, s.hub.Server, err)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.hub
	s.hub.Leader, s.hub.Leadership, s.hub.Error = "", LeaderUnknown, ""
	if err != nil {
		s.hub.Error = err.Error()
	} else if s.hub.Heard = time.Now().UTC().Truncate(time.Second); known {
		s.hub.Leader, s.hub.Leadership = leadership(lease, asked)
	}
	if before.Error != s.hub.Error || before.Leadership != s.hub.Leadership || before.Leader != s.hub.Leader {
		s.changes.Add(1)
	}
	return err
}

// Follow refreshes until ctx ends.
func (s *Source) Follow(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(beatEvery):
			_ = s.Refresh(ctx) // the model has the error
		}
	}
}

func (s *Source) lease(ctx context.Context) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	lease := &coordinationv1.Lease{}
	return lease, s.typed.CoordinationV1().RESTClient().Get().Namespace(install.Namespace).Resource("leases").Name(leaseName).MaxRetries(0).Do(ctx).Into(lease)
}

func leadership(lease *coordinationv1.Lease, now time.Time) (holder string, state Leadership) {
	switch holder = ptr.Deref(lease.Spec.HolderIdentity, ""); {
	case lease.Name == "":
		return "", LeaderNotElected
	case holder == "" || Lapsed(lease, now):
		return holder, LeaderGone
	}
	return holder, LeaderActive
}

// Lapsed says whether a Lease has gone without renewal for longer than it lasts.
func Lapsed(lease *coordinationv1.Lease, now time.Time) bool {
	return now.Sub(ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).Time) > time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second
}

// Model returns what is known now, or on a busy fleet a moment ago. It is shared, and must not be modified.
func (s *Source) Model() *Model {
	s.building.Lock()
	defer s.building.Unlock()
	began, now, changes := time.Now(), s.now(), s.changes.Load()
	if s.model == nil || began.After(s.restUntil) && (changes != s.builtFrom || now.Sub(s.model.At).Abs() > oldestModel) {
		s.model, s.builtFrom = build(s.snapshot(), &s.forecastCache, now), changes
		s.restUntil = time.Now().Add(buildRest * time.Since(began))
	}
	return s.model
}

// now is by the server's clock, so that a laptop's cannot make a lease lapse or a rule late.
func (s *Source) now() time.Time { return time.Now().Add(time.Duration(s.skew.Load())) }

// clockReader notes how far the server's clock is ahead, if that is more than a Date header and a slow answer explain.
type clockReader struct {
	inner http.RoundTripper
	skew  *atomic.Int64
}

func (c clockReader) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := time.Now()
	response, err := c.inner.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if theirs, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		skew := time.Until(theirs)
		if skew.Abs() < 2*time.Second+time.Since(sent) {
			skew = 0
		}
		c.skew.Store(int64(skew))
	}
	return response, nil
}
