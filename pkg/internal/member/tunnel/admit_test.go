package tunnel

import (
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

func TestOnlyTheClustersAgentAttaches(t *testing.T) {
	for name, c := range map[string]struct{ cluster, caller, token, protocol, want string }{
		"an administrator":           {"edge", "admin", "token", protocol, "only its agent"},
		"another Cluster's agent":    {"edge", agentOnHub + "2", "token", protocol, "only its agent"},
		"there is no such Cluster":   {"edge2", agentOnHub + "2", "token", protocol, "no pull member"},
		"an earlier account's token": {"edge", agentOnHub, "earlier", protocol, "has been revoked"},
		"no token":                   {"edge", agentOnHub, "", protocol, "is missing"},
		"another protocol":           {"edge", agentOnHub, "token", "v5.channel.k8s.io", "subprotocol"},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, echo, func(f *fleet) {
				h, _ := f.connect()
				r, w := f.request("GET /", nil, tokenHeader+": "+c.token, "Sec-WebSocket-Protocol: "+c.protocol), httptest.NewRecorder()
				h.Attach(c.cluster, w, r.WithContext(request.WithUser(r.Context(), &user.DefaultInfo{Name: c.caller})))
				f.expect(w.Body.String(), `"kind":"Status"`, c.want)
				f.expect(f.ask(h), "200 ")
			})
		})
	}
}

// The account stays in all of these, as it does until the leader has seen the change.
func TestARevokedAgentLosesItsTunnel(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*clusterv1alpha1.Cluster)
		want   string
	}{
		"a new label":    {func(c *clusterv1alpha1.Cluster) { c.Labels = map[string]string{"a": "b"} }, "200 "},
		"another key":    {func(c *clusterv1alpha1.Cluster) { c.Annotations[agentv1alpha1.KeyAnnotation] = "other" }, "no tunnel"},
		"no key":         {func(c *clusterv1alpha1.Cluster) { c.Annotations = nil }, "no tunnel"},
		"a push member":  {func(c *clusterv1alpha1.Cluster) { c.Spec.SyncMode = clusterv1alpha1.SyncModePush }, "no tunnel"},
		"it is replaced": {func(c *clusterv1alpha1.Cluster) { c.UID = "other" }, "no tunnel"},
		"it is deleted":  {func(c *clusterv1alpha1.Cluster) { c.Name = "other" }, "no tunnel"},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, echo, func(f *fleet) {
				h, _ := f.connect()
				var cluster clusterv1alpha1.Cluster
				f.check(f.clusters.Get(f.Context(), client.ObjectKey{Name: "edge"}, &cluster))
				f.check(f.clusters.Delete(f.Context(), &cluster))
				cluster.ResourceVersion = ""
				c.change(&cluster)
				f.check(f.clusters.Create(f.Context(), &cluster))
				h.closeIfRevoked("edge")
				f.expect(f.ask(h), c.want)
				pass(time.Minute)
				f.expect(f.ask(h), c.want)
			})
		})
	}
}
