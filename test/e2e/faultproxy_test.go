//go:build soak

package e2e

import (
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// faultProxy stands between the hub's processes and one API server.
type faultProxy struct {
	*httptest.Server
	upstream http.Handler

	mu     sync.Mutex
	random *rand.Rand
	// code is the status with which two requests in five are answered, or zero.
	code int
	// A watch cannot resume from before oldest, as on a server whose watch cache has moved on. expired counts those.
	oldest, expired int64
	// lastWrite leaves out leases.
	lastWrite time.Time
	written   string

	// lagging has a *sync.RWMutex for each token and resource, which holds up that caller's watches of it while it is locked.
	lagging sync.Map
	// While muted, every write takes effect and is answered with a 500, and silence holds up every watch.
	muted   atomic.Bool
	silence sync.RWMutex
	// unreadable has the names of objects whose reads are answered with a 500.
	unreadable sync.Map
}

// newFaultProxy passes on the caller's own credentials, unless it is to act as the administrator.
func newFaultProxy(t *testing.T, c *cluster, asAdmin bool, seed uint64) *faultProxy {
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig())
	if err != nil {
		t.Fatal(err)
	}
	if !asAdmin {
		config = rest.AnonymousClientConfig(config)
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		t.Fatal(err)
	}
	target, _ := url.Parse(config.Host)
	quiet := log.New(io.Discard, "", 0)
	p := &faultProxy{random: rand.New(rand.NewPCG(seed, 0)), upstream: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			if r.SetURL(target); asAdmin {
				r.Out.Header.Del("Authorization")
			}
		},
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
	}}
	p.Server = httptest.NewUnstartedServer(p)
	p.EnableHTTP2, p.Config.ErrorLog = true, quiet
	p.StartTLS()
	t.Cleanup(func() {
		p.CloseClientConnections()
		p.Close()
	})
	return p
}

func (p *faultProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	write := r.Method != http.MethodGet
	p.mu.Lock()
	code, dice := p.code, p.random.IntN(5)
	if write && !strings.Contains(r.URL.Path, "/leases") {
		p.lastWrite, p.written = time.Now(), r.Method+" "+r.URL.Path
	}
	query := r.URL.Query()
	if from, _ := strconv.ParseInt(query.Get("resourceVersion"), 10, 64); query.Has("watch") && !query.Has("sendInitialEvents") && 0 < from && from < p.oldest {
		code, dice = http.StatusGone, 0
		p.expired++
	}
	p.mu.Unlock()
	if query.Has("watch") {
		w = gatedWriter{gatedWriter{w, &p.silence}, p.gateOf(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), path.Base(r.URL.Path))}
	} else if _, hidden := p.unreadable.Load(path.Base(r.URL.Path)); write && p.muted.Load() || !write && hidden {
		code, dice = http.StatusInternalServerError, 0
	}
	if code == 0 || dice >= 2 {
		p.upstream.ServeHTTP(w, r)
		return
	}
	if code == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	} else if write && dice == 0 {
		p.upstream.ServeHTTP(httptest.NewRecorder(), r) // the write takes effect, and its caller hears that it failed
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"message":"an injected fault"}`, code)
}

func (p *faultProxy) gateOf(token, resource string) *sync.RWMutex {
	gate, _ := p.lagging.LoadOrStore([2]string{token, resource}, &sync.RWMutex{})
	return gate.(*sync.RWMutex)
}

type gatedWriter struct {
	http.ResponseWriter
	gate *sync.RWMutex
}

func (w gatedWriter) Write(data []byte) (int, error) {
	w.gate.RLock()
	w.gate.RUnlock() //nolint:staticcheck // a write to a paused process must not hold the gate
	return w.ResponseWriter.Write(data)
}

func (w gatedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (p *faultProxy) fail(code int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.code = code
}

func (p *faultProxy) mute() (unmute func()) {
	p.silence.Lock()
	p.muted.Store(true)
	return func() {
		p.muted.Store(false)
		p.silence.Unlock()
	}
}

// expire cuts every connection, and returns a function that says whether a watch has had to start anew since.
func (p *faultProxy) expire(oldest int64) (noticed func() bool) {
	p.mu.Lock()
	p.oldest, p.expired = oldest, 0
	p.mu.Unlock()
	p.CloseClientConnections()
	return func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.expired > 0
	}
}

func (p *faultProxy) latestWrite() (time.Time, string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lastWrite, p.written
}
