package cli

import (
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestGrantPrintsItsObjectsAndWhatComesNext(t *testing.T) {
	hub, kubeconfig := serveHub(t)
	grant := func(flags ...string) []string {
		return append([]string{"grant", "shop", "--kubeconfig", kubeconfig}, flags...)
	}
	refuses(t, "kubectl create namespace shop", grant("--group", "shop")...)
	if _, err := hub.Writer("test").Create(build.Object("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")); err != nil {
		t.Fatal(err)
	}
	const subjects = `subjects:
- kind: ServiceAccount
  name: pipeline
  namespace: shop
`
	prints(t, `---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: tideway-grant
  namespace: shop
spec:
  placement:
    clusterTolerations:
    - operator: Exists
  preemption: Always
  priority: 2147483647
  resourceSelectors:
*
    name: tideway-grant-admin
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tideway-grant-edit
  namespace: shop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: edit
`+subjects+`---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tideway:proxy-user:shop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tideway:proxy-user
`+subjects+"warning: *", grant("--serviceaccount", "shop:pipeline", "--role", "edit", "--dry-run")...)

	prints(t, "propagationpolicy/tideway-grant created\nrolebinding/tideway-grant-view created\nclusterrolebinding/tideway:proxy-reader:shop created\n\n"+
		"The group shop has view in shop, on the hub and in every member*tidectl get pods -n shop*warning: *--aggregated-apis; its --skipped-propagating-namespaces were not checked", grant("--group", "shop")...)
	refuses(t, "leave out --role", grant("--group", "shop", "--revoke", "--role", "view")...)
	prints(t, "# clusterrolebinding/tideway:proxy-reader:shop would be deleted*", grant("--group", "shop", "--revoke", "--dry-run")...)
	prints(t, "*propagationpolicy/tideway-grant deleted\n\nThe group shop loses view*", grant("--group", "shop", "--revoke")...)
	prints(t, "The group shop had no role*", grant("--group", "shop", "--revoke")...)
}
