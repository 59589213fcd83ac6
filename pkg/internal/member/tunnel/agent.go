package tunnel

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/coder/websocket"
	"github.com/libp2p/go-yamux/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

const (
	openTimeout = 10 * time.Second
	// mostStreams is far more than the users' own limits add up to, so that they cannot shut out the hub's own requests.
	mostStreams = 1 << 16
)

// quiet is for net/http, which would log every caller that goes away.
var quiet = log.New(io.Discard, "", 0)

// AgentOptions says between what an agent's tunnels run.
type AgentOptions struct {
	Cluster string
	// Hub leads to the hub's API server, and Token returns the agent's latest token for that.
	Hub   *rest.Config
	Token func() string
	// Member answers what comes through the tunnels.
	Member *Member
}

// agent is the agent's end of the tunnels. Only run's goroutine touches its state.
type agent struct {
	AgentOptions
	clock  clock.Clock
	client *http.Client
	url    *url.URL
	// events has what the tunnels' goroutines want done to the state.
	events chan func()

	state *dialState
}

// Serve keeps a tunnel to each of the hub's processes until ctx ends, and with it every request in them. It returns at once.
func Serve(ctx context.Context, options AgentOptions) error {
	client, server, err := plainClient(options.Hub, openTimeout)
	if err != nil {
		return fmt.Errorf("preparing tunnels to the hub: %w", err)
	}
	a := &agent{
		AgentOptions: options, clock: clock.RealClock{}, client: client, events: make(chan func()), state: newDialState(),
		url: server.JoinPath("apis", clusterv1alpha1.GroupVersion.String(), "clusters", options.Cluster, Subresource),
	}
	go a.run(ctx)
	return nil
}

// plainClient speaks HTTP/1.1, on connections of its own. So it can upgrade, and no request shares flow control with another.
func plainClient(config *rest.Config, dialTimeout time.Duration) (*http.Client, *url.URL, error) {
	config = rest.CopyConfig(config)
	config.NextProtos, config.DisableCompression, config.Timeout = []string{"http/1.1"}, true, 0
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, nil, err
	}
	transport, err := rest.TransportFor(config)
	// No server may point the agent, and its token, somewhere else.
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, server, err
}

func (a *agent) run(ctx context.Context) {
	defer utilnet.CloseIdleConnectionsFor(a.client.Transport)
	logger := klog.FromContext(ctx)
	// logged is what the last failure that was logged came to. It is logged once, however long it lasts.
	logged := opened
	var due <-chan time.Time
	for {
		if hurry := a.state.takeHurry(); !a.state.wantsTunnel() {
			due = nil
		} else if due == nil || hurry {
			due = a.clock.After(wait.Jitter(a.state.pause, 0.5))
		}
		select {
		case <-ctx.Done():
			return
		case event := <-a.events:
			event()
			continue
		case <-due:
			due = nil
		}
		result, err := a.open(ctx)
		a.state.tried(result)
		if result == duplicate || result == logged || ctx.Err() != nil {
			continue
		}
		logged = result
		switch result {
		case notServed:
			logger.Info("The hub takes no tunnels, which need tideway hub --aggregated-apis; its requests come as Calls")
		case refused:
			logger.Info("The hub refuses this agent's tunnel", "err", err)
		case failed:
			logger.Info("Cannot open a tunnel to the hub", "err", err)
		}
	}
}

// open asks for a tunnel, from whichever process the request reaches.
func (a *agent) open(ctx context.Context) (outcome, error) {
	opening, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	token := a.Token()
	//nolint:bodyclose // Dial closes it, and leaves its beginning to be read
	conn, response, err := websocket.Dial(opening, a.url.String(), &websocket.DialOptions{
		HTTPClient: a.client, Subprotocols: []string{protocol},
		HTTPHeader: http.Header{"Authorization": {"Bearer " + token}, tokenHeader: {token}, processHeader: a.state.connected()},
	})
	if err != nil {
		return outcomeOf(response, err)
	}
	socket := newSocket(conn)
	session, err := yamux.Server(socket, sessionConfig(agentPingsEvery, mostStreams), nil)
	if err != nil {
		_ = socket.Close()
		return failed, err
	}
	t := &agentTunnel{process: response.Header.Get(processHeader), opened: a.clock.Now(), session: session}
	if replaced := a.state.add(t); replaced != nil {
		_ = replaced.session.Close()
	}
	klog.FromContext(ctx).Info("Opened a tunnel to the hub", "process", t.process)
	go a.serve(ctx, t)
	return opened, nil
}

// outcomeOf takes the answer, if there was one, to a request that did not become a tunnel.
func outcomeOf(response *http.Response, err error) (outcome, error) {
	if response == nil || response.Body == nil {
		return failed, err
	}
	var status metav1.Status
	if json.NewDecoder(response.Body).Decode(&status) == nil && status.Message != "" {
		err = &apierrors.StatusError{ErrStatus: status}
	}
	switch code := response.StatusCode; {
	case code == http.StatusConflict:
		return duplicate, err
	case code == http.StatusTooManyRequests || code >= http.StatusInternalServerError:
		return failed, err
	case code == http.StatusNotFound:
		return notServed, err
	}
	return refused, err
}

// serve answers a tunnel's requests until it or ctx ends.
func (a *agent) serve(ctx context.Context, t *agentTunnel) {
	tell := func(event func()) {
		select {
		case a.events <- event:
		case <-ctx.Done():
		}
	}
	requests, end := context.WithCancel(ctx)
	defer end()
	context.AfterFunc(requests, func() { _ = t.session.Close() })
	server := &http.Server{
		BaseContext: func(net.Listener) context.Context { return requests }, ErrorLog: quiet,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch r.Host {
			case callerHost:
				a.Member.serveCaller(w, r)
			case ownHost:
				a.Member.serveOwn(w, r)
			case processesHost:
				var live processes
				if err := json.NewDecoder(r.Body).Decode(&live); err != nil {
					writeStatus(w, apierrors.NewBadRequest("reading the processes: "+err.Error()))
					return
				}
				tell(func() { a.state.hear(t, live) })
			default:
				writeStatus(w, apierrors.NewBadRequest("the agent does not know this kind of request; upgrade it"))
			}
		}),
	}
	err := server.Serve(listener{t.session})
	end()
	tell(func() {
		klog.FromContext(ctx).Info("A tunnel to the hub has ended", "process", t.process, "err", err)
		a.state.remove(t, a.clock.Now())
	})
}
