package contract

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/contract/realserver"
)

// patience is how long a real server's controllers may take on a busy machine. Only a failing test waits that long.
const patience = 2 * time.Minute

var (
	realConfig  *rest.Config
	realClients clients
	namespaces  atomic.Int64
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	if err := runWithRealServer(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithRealServer(m *testing.M) error {
	ctx := logr.NewContext(context.Background(), logr.Discard())
	server, err := realserver.Start(ctx)
	if err != nil {
		return err
	}
	err = connect(ctx, server.Config)
	if err == nil {
		m.Run() // its result is the exit code
	}
	return errors.Join(err, server.Stop())
}

func connect(ctx context.Context, config *rest.Config) error {
	config = rest.CopyConfig(config)
	config.UserAgent = model.FieldManager
	controller, err := client.New(config, client.Options{Scheme: apiserver.Scheme()})
	if err != nil {
		return err
	}
	realConfig = config
	realClients = clients{kubernetes.NewForConfigOrDie(config), dynamic.NewForConfigOrDie(config), metadata.NewForConfigOrDie(config), controller}
	return install.Hub(ctx, controller)
}

type clients struct {
	typed      kubernetes.Interface
	dynamic    dynamic.Interface
	metadata   metadata.Interface
	controller client.Client
}

// cluster is one test's view of one server, with a namespace of its own.
type cluster struct {
	*testing.T
	clients
	namespace string
	// simulated is nil for the real server.
	simulated *apiserver.Server
}

// onBoth runs a test against each server.
func onBoth(t *testing.T, test func(c *cluster)) {
	agree(t, func(c *cluster) any {
		test(c)
		return nil
	})
}

// agree is onBoth for a test whose result must be the same on both.
func agree(t *testing.T, test func(c *cluster) any) {
	t.Parallel()
	namespace := fmt.Sprint("test-", namespaces.Add(1))
	server := apiserver.New(apiserver.Options{Name: "simulated", Clock: clock.RealClock{}, TidewayAPI: true})
	connection := server.Connect("test", nil)
	run := func(name string, c cluster) any {
		var result any
		t.Run(name, func(t *testing.T) {
			c.T, c.namespace = t, namespace
			c.check(c.controller.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
			result = test(&c)
		})
		return result
	}
	onReal := run("real", cluster{clients: realClients})
	onSimulated := run("simulated", cluster{
		clients: clients{connection.Typed(), connection.Dynamic(), connection.Metadata(), connection.ControllerRuntime(nil)}, simulated: server,
	})
	if diff := cmp.Diff(onReal, onSimulated); diff != "" {
		t.Errorf("the servers disagree (-real +simulated):\n%s", diff)
	}
}

func (c *cluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) equal(what string, got, want any) {
	c.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		c.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// refused expects an error for a reason.
func (c *cluster) refused(what string, err error, want metav1.StatusReason) {
	c.Helper()
	if got := apierrors.ReasonForError(err); got != want {
		c.Errorf("%s gives %q (%v), want %q", what, got, err, want)
	}
}

// eventually waits for what a server does by itself.
func (c *cluster) eventually(what string, holds func() bool) {
	c.Helper()
	if c.simulated != nil {
		c.simulated.CleanUp()
		if !holds() {
			c.Fatalf("after all cleanups it is not true that %s", what)
		}
		return
	}
	err := wait.PollUntilContextTimeout(c.Context(), 50*time.Millisecond, patience, true, func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		c.Fatalf("after %v it is not true that %s", patience, what)
	}
}
