package contract

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tideway-io/tideway/pkg/internal/cli/grant"
)

func TestAGrantCanBeRepeatedAndGoesWithItsNamespace(t *testing.T) {
	c := onReal(t)
	const proxy, clusters = "clusters.cluster.karmada.io/proxy", "clusters.cluster.karmada.io"
	ann, pipeline := c.namespace+"-ann", "system:serviceaccount:"+c.namespace+":pipeline"
	run := func(r grant.Request) string {
		r.Namespace, r.Role = c.namespace, "view"
		result, err := grant.Run(t.Context(), realConfig, r, false)
		c.check(err)
		var out strings.Builder
		result.Print(&out)
		return out.String()
	}
	both := grant.Request{Users: []string{ann}, ServiceAccounts: []string{c.namespace + ":pipeline"}}
	run(both)
	for _, user := range []string{ann, pipeline} {
		c.eventually(user+" has the rights", func() bool { return c.may(user, "get", proxy, "") && c.may(user, "get", "pods/log", c.namespace) })
		c.equal("whether they read Clusters or Secrets", c.may(user, "list", clusters, "") || c.may(user, "get", "secrets", c.namespace), false)
		c.equal("whether they write through the proxy", c.may(user, "create", proxy, ""), false)
	}
	c.equal("the objects that a repeat leaves unchanged", strings.Count(run(both), " unchanged\n"), 3)

	run(grant.Request{Users: []string{ann}, Revoke: true})
	c.eventually("ann has lost them", func() bool { return !c.may(ann, "get", proxy, "") && !c.may(ann, "get", "pods/log", c.namespace) })
	c.equal("whether the other keeps them", c.may(pipeline, "get", proxy, ""), true)

	c.check(c.controller.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.namespace}}))
	c.eventually("the proxy is closed", func() bool { return !c.may(pipeline, "get", proxy, "") })
}
