package cluster

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/member"
)

// busyMember answers no probe, and each patch with this code after a second.
type busyMember int

func (code busyMember) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPatch {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	time.Sleep(time.Second)
	return &http.Response{StatusCode: int(code), Body: io.NopCloser(strings.NewReader(""))}, nil
}

func TestAMemberThatAcceptsWritesIsReadyThoughItsProbeIsLate(t *testing.T) {
	for code, want := range map[busyMember]string{
		http.StatusOK: clusterv1alpha1.ReasonClusterReady, http.StatusBadGateway: clusterv1alpha1.ReasonClusterNotReachable,
	} {
		synctest.Test(t, func(t *testing.T) {
			connection, err := member.ConnectTo(&rest.Config{Host: "http://127.0.0.1", Transport: code})
			if err != nil {
				t.Fatal(err)
			}
			m := &monitor{runtime: process.System{}, connection: connection, changed: func() {}}
			go connection.Typed.AppsV1().RESTClient().Patch(types.MergePatchType).Do(t.Context())
			for _, want := range []string{want, clusterv1alpha1.ReasonClusterNotReachable} {
				if m.probe(t.Context()); m.findings().probe.Reason != want {
					t.Errorf("after one patch with the answer %d, the verdict is %s, want %s", code, m.findings().probe.Reason, want)
				}
			}
		})
	}
}
