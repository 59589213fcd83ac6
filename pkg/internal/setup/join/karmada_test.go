package join

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestOnlyTheTokensOfTheKarmadaThatWasMigratedAreRevoked(t *testing.T) {
	const (
		migrated      = "tideway.io/migrated: abc"
		before, after = `creationTimestamp: "2026-01-01T00:00:00Z"`, `creationTimestamp: "2028-01-01T00:00:00Z"`
	)
	token := func(name, account, metadata string) corev1.Secret {
		return build.YAML[corev1.Secret](fmt.Sprintf("{metadata: {name: %s, annotations: {kubernetes.io/service-account.name: %s}, %s}}", name, account, metadata))
	}
	own, second := token("karmada-east", "karmada-east", before), token(impersonator, impersonator, before)
	both := []string{own.Name, second.Name}
	for name, c := range map[string]struct {
		annotations string
		tokens      []corev1.Secret
		want        revocation
	}{
		"a migrated member":               {migrated, []corev1.Secret{own, second}, revocation{both, true, ""}},
		"one that had joined before":      {`tideway.io/migrated-at: "2027-06-01T00:00:00Z"`, []corev1.Secret{own, second}, revocation{both, true, ""}},
		"one that was never migrated":     {"", []corev1.Secret{own, second}, revocation{}},
		"a run that was interrupted":      {migrated, []corev1.Secret{second}, revocation{both[1:], true, ""}},
		"a token that Kubernetes named":   {migrated, []corev1.Secret{token("karmada-east-token-x7k2p", own.Name, before)}, revocation{[]string{"karmada-east-token-x7k2p"}, true, ""}},
		"a Karmada that came later":       {migrated, []corev1.Secret{token(own.Name, own.Name, after), token(impersonator, impersonator, after)}, revocation{}},
		"a user's tokens of its accounts": {migrated, []corev1.Secret{own, second, token("ci", own.Name, before), token("audit", impersonator, before)}, revocation{both, false, ""}},
		"a user's account":                {migrated, []corev1.Secret{own, second, token("ci", "ci", before)}, revocation{both, true, ""}},
		"another Karmada":                 {migrated, []corev1.Secret{own, second, token("karmada-b", "karmada-b", before)}, revocation{both[:1], false, "karmada-b"}},
		"another Tideway hub":             {migrated, []corev1.Secret{own, second, token("karmada-b", "karmada-b", before+`, labels: {karmada.io/system: "true"}`)}, revocation{both, true, ""}},
	} {
		cluster := build.YAML[clusterv1alpha1.Cluster](`{metadata: {name: east, creationTimestamp: "2027-01-01T00:00:00Z", annotations: {` + c.annotations + "}}}")
		if diff := cmp.Diff(c.want, planRevocation(&cluster, c.tokens), cmp.AllowUnexported(revocation{})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
