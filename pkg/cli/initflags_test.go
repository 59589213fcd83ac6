package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	operatorv1alpha1 "github.com/tideway-io/tideway/apis/operator/v1alpha1"
)

func TestInitChangesOnlyWhatItIsGiven(t *testing.T) {
	const (
		versions = `kubernetesVersion: v1.33.1, etcd: {bundled: {version: 3.6.1-0}}, `
		stored   = versions + `apiServer: {serviceType: NodePort, nodePort: 30001, externalHosts: [10.0.0.1, a.example]}`
		manifest = "\ufeff# ours\r\n---\r\n{apiVersion: operator.tideway.io/v1alpha1, kind: ControlPlane, spec: {hub: {replicas: 3}}}\r\n"
	)
	for name, c := range map[string]struct{ stored, args, want string }{
		"a new hub gets a node port":     {"", "", "apiServer: {serviceType: NodePort, nodePort: 32443}"},
		"a load balancer needs none":     {"", "--service-type LoadBalancer", "apiServer: {serviceType: LoadBalancer}"},
		"no flag, no change":             {stored, "", stored},
		"the same type keeps its port":   {stored, "--service-type NodePort", stored},
		"a new name goes first":          {stored, "--cert-external-dns b.example", strings.Replace(stored, "[", "[b.example, ", 1)},
		"nodes' addresses go with ports": {stored, "--service-type LoadBalancer", versions + "apiServer: {serviceType: LoadBalancer, externalHosts: [a.example]}"},
		"a manifest keeps the versions":  {stored, "--config - --image own", versions + "hub: {replicas: 3, image: own}"},
		"an external etcd": {
			"", "--external-etcd-servers https://e:1 --external-etcd-secret s --service-type ClusterIP",
			`etcd: {external: {endpoints: ["https://e:1"], secretName: s}}, apiServer: {serviceType: ClusterIP}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			var got, want operatorv1alpha1.ControlPlane
			check(yaml.UnmarshalStrict([]byte("{"+c.want+"}"), &want.Spec))
			check(yaml.UnmarshalStrict([]byte("{"+c.stored+"}"), &got.Spec))
			if c.stored != "" {
				got.UID = "stored"
			}
			var flags initFlags
			cmd := &cobra.Command{}
			flags.addFlags(cmd)
			cmd.SetIn(strings.NewReader(manifest))
			check(cmd.ParseFlags(strings.Fields(c.args + " --dry-run")))
			request, err := flags.installation(cmd)
			check(err)
			check(request.Edit(&got))
			if diff := cmp.Diff(want.Spec, got.Spec); diff != "" {
				t.Error(diff)
			}
		})
	}
}
