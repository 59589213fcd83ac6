package cluster

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/member"
)

func TestOnlyLastingSlownessSpacesTheSurveys(t *testing.T) {
	for name, c := range map[string]struct{ took, pauses []int }{
		"a hiccup":        {[]int{0, 0, 0, 6, 6, 0}, []int{10, 10, 10, 10, 10, 10}},
		"a slow start":    {[]int{9, 0, 0}, []int{10, 10, 10}},
		"a large member":  {[]int{3, 2, 4, 9, 3}, []int{10, 10, 40, 40, 60}},
		"a huge one":      {[]int{60, 60, 60}, []int{10, 10, 300}},
		"one that shrank": {[]int{3, 3, 3, 0}, []int{10, 10, 60, 10}},
	} {
		var p surveyDurations
		var got []int
		for _, seconds := range c.took {
			got = append(got, int(p.pauseAfter(time.Duration(seconds)*time.Second).Seconds()))
		}
		if !slices.Equal(got, c.pauses) {
			t.Errorf("%s: the pauses are %v seconds, want %v", name, got, c.pauses)
		}
	}
}

func TestAnOutageIsDescribedByItsLatestError(t *testing.T) {
	var failure error
	connection, err := member.ConnectTo(&rest.Config{Host: "http://127.0.0.1", Dial: func(context.Context, string, string) (net.Conn, error) { return nil, failure }})
	if err != nil {
		t.Fatal(err)
	}
	m := &monitor{runtime: process.System{}, connection: connection, changed: func() {}}
	for _, failure = range []error{syscall.ETIMEDOUT, syscall.ECONNREFUSED} {
		if m.probe(t.Context()); !strings.Contains(m.findings().probe.Message, failure.Error()) {
			t.Errorf("after %q, the verdict is %q", failure, m.findings().probe.Message)
		}
	}
}

func TestTheFirstProbeAndSurveyShareAConnection(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	var dials atomic.Int32
	connection, err := member.ConnectTo(&rest.Config{
		Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			dials.Add(1)
			return (&net.Dialer{}).DialContext(ctx, network, address)
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	told := make(chan struct{}, 100)
	m := &monitor{runtime: process.System{}, connection: connection, changed: func() { told <- struct{}{} }}
	m.start(t.Context())
	for m.findings().probe == nil || !m.findings().surveyed {
		<-told
	}
	if dials.Load() != 1 {
		t.Errorf("it has dialled %d times", dials.Load())
	}
}
