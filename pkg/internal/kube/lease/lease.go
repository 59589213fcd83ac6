// Package lease makes sure that a process which has lost its lease writes nothing more. An elector alone does not: a
// leader that was paused goes on for as long as its attempts at renewal take, with plans that its successor has replaced.
// It also keeps a process from taking the lease while its caches are behind.
package lease

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"k8s.io/client-go/metadata"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const (
	// duration is how long a standby waits after the last renewal that it saw.
	duration = 15 * time.Second
	// renewDeadline is how long a leader keeps trying.
	renewDeadline = 10 * time.Second
	// retryPeriod is how often a standby looks. The elector stretches it to at most 2.2 times that.
	retryPeriod = 500 * time.Millisecond
	// renewEvery spares the API server a write in every retryPeriod.
	renewEvery = 2 * time.Second
	// valid leaves a write that has just been let through some time to arrive before a successor begins.
	valid = duration - 2*time.Second
)

// ErrLost is why a process has stopped.
var ErrLost = errors.New("the lease was not renewed in time, so another process may lead")

// Lock is a lock for an elector that knows for how long it is safe to act. It is safe for concurrent use.
type Lock struct {
	resourcelock.Interface
	clock clock.Clock
	stop  func(cause error)
	// ready returns once the process may take the lease.
	ready     func(context.Context) error
	informers informers

	mu sync.Mutex
	// renewed is when the last renewal that succeeded was sent.
	renewed time.Time
	lost    bool
}

// New returns a lock on a Lease. It calls stop when it finds that it has lapsed.
func New(config *rest.Config, namespace, name string, stop func(cause error)) (*Lock, error) {
	config = rest.CopyConfig(config)
	config.Timeout = renewDeadline / 2 // one request that hangs must not cost the lease
	if config.Dial == nil {
		// A dialer of its own gives it a connection of its own, on which no list of the whole hub is ahead of a renewal.
		config.Dial = (&net.Dialer{}).DialContext
	}
	client, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("naming this process: %w", err)
	}
	return &Lock{clock: clock.RealClock{}, stop: stop, Interface: &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Client: client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}}, nil
}

// Elect returns a manager's options with the lock in them. Its runnables get the values of ctx.
func (l *Lock) Elect(ctx context.Context, o manager.Options) manager.Options {
	o.LeaderElectionResourceLockInterface, o.LeaderElectionReleaseOnCancel = l, true
	o.LeaseDuration, o.RenewDeadline, o.RetryPeriod = new(duration), new(renewDeadline), new(retryPeriod)
	o.Cache.NewInformer = l.informers.remembering(o.Cache.NewInformer)
	o.BaseContext = func() context.Context { return l.Into(context.WithoutCancel(ctx)) }
	return o
}

// Run starts the manager that Elect's options made, and returns ErrLost if that is why ctx has ended.
func (l *Lock) Run(ctx context.Context, mgr manager.Manager) error {
	server, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	l.ready = func(ctx context.Context) error {
		targets, err := l.informers.targets(mgr.GetScheme(), mgr.GetRESTMapper(), server)
		if err != nil {
			return err
		}
		return catchUp(ctx, l.clock, targets)
	}
	err = mgr.Start(ctx)
	if errors.Is(context.Cause(ctx), ErrLost) {
		return ErrLost
	}
	return err
}

// Get reads the lease. One that was held, and now names another, is lost however recent the last renewal.
func (l *Lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil && record.HolderIdentity != l.Identity() {
		l.mu.Lock()
		l.lost = l.lost || !l.renewed.IsZero()
		l.mu.Unlock()
		err = l.Check()
	}
	return record, raw, err
}

// Create takes a lease that nobody has had.
func (l *Lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

// Update takes, renews or gives up the lease.
func (l *Lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *Lock) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	// Also before giving it up: the elector would do that to a successor's lease, and let a third process in.
	if err := l.Check(); err != nil {
		return err
	}
	if record.HolderIdentity != l.Identity() {
		return send(ctx, record)
	}
	l.mu.Lock()
	last := l.renewed
	l.mu.Unlock()
	if last.IsZero() {
		// The lease was free when it was read, and the write fails if anyone has had it since.
		if err := l.ready(ctx); err != nil {
			return err
		}
	}
	now := l.clock.Now()
	if now.Sub(last) < renewEvery {
		return nil
	}
	err := send(ctx, record)
	if err == nil {
		l.mu.Lock()
		l.renewed = now
		l.mu.Unlock()
	}
	return err
}

// Check returns ErrLost from the moment that a lease which was held may have passed to another. A standby passes.
func (l *Lock) Check() error {
	l.mu.Lock()
	now := l.clock.Now()
	// The monotonic clock stands still while the host is suspended, and the wall clock does not.
	l.lost = l.lost || !l.renewed.IsZero() && (now.Sub(l.renewed) > valid || now.Round(0).Sub(l.renewed.Round(0)) > valid)
	lost := l.lost
	l.mu.Unlock()
	if lost {
		l.stop(ErrLost)
		return ErrLost
	}
	return nil
}

type key struct{}

// Into returns a context whose requests Fence holds to the lock.
func (l *Lock) Into(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, l) }

// Fence wraps a transport so that it sends no write for a context whose lock is lost.
func Fence(inner http.RoundTripper) http.RoundTripper { return fence{inner} }

type fence struct{ inner http.RoundTripper }

func (f fence) RoundTrip(request *http.Request) (*http.Response, error) {
	if lock, _ := request.Context().Value(key{}).(*Lock); lock != nil && request.Method != http.MethodGet {
		if err := lock.Check(); err != nil {
			if request.Body != nil {
				_ = request.Body.Close() // as every RoundTripper must
			}
			return nil, err
		}
	}
	return f.inner.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the transport, to close its connections.
func (f fence) WrappedRoundTripper() http.RoundTripper { return f.inner }
