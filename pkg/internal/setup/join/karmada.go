package join

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

const (
	// MigratedAtAnnotation is the time at which a migration found a Cluster that the hub already had.
	MigratedAtAnnotation = "tideway.io/migrated-at"
	// impersonator names Karmada's second account in a member, and its role and binding. All Karmadas share them.
	impersonator = "karmada-impersonator"
)

// migratedAt is when the hub took a Cluster over from a Karmada, and zero if it did not. Whatever a Karmada has made in
// the member since then belongs to one that still runs.
func migratedAt(cluster *clusterv1alpha1.Cluster) time.Time {
	if cluster.Annotations[render.MigratedAnnotation] != "" {
		return cluster.CreationTimestamp.Time
	}
	at, _ := time.Parse(time.RFC3339, cluster.Annotations[MigratedAtAnnotation]) // zero if there is none
	return at
}

func accountOf(token *corev1.Secret) string { return token.Annotations[corev1.ServiceAccountNameKey] }

// namedByKarmada is true for a token Secret that has its account's name, or that Kubernetes made with the account, as
// it did before 1.24. Karmada puts no label on either.
func namedByKarmada(token *corev1.Secret) bool {
	random, generated := strings.CutPrefix(token.Name, accountOf(token)+"-token-")
	return strings.HasPrefix(accountOf(token), accountPrefix) && (token.Name == accountOf(token) || generated && len(random) == 5)
}

// leftByKarmada is true for the tokens that the Karmada which had a Cluster got from the member.
func leftByKarmada(cluster *clusterv1alpha1.Cluster, token *corev1.Secret) bool {
	account := accountOf(token)
	return (account == accountPrefix+cluster.Name || account == impersonator) && namedByKarmada(token) && !token.CreationTimestamp.After(migratedAt(cluster))
}

// revocation is what is to be done about Karmada in one namespace of a member.
type revocation struct {
	// secrets are the names of the tokens to delete.
	secrets []string
	// removeImpersonator is true if nobody else has a token for that account.
	removeImpersonator bool
	// sharedWith is another Karmada's account. That Karmada has the same impersonator's token, which therefore stays.
	sharedWith string
}

// planRevocation is given the token Secrets of one namespace.
func planRevocation(cluster *clusterv1alpha1.Cluster, tokens []corev1.Secret) (r revocation) {
	if migratedAt(cluster).IsZero() {
		return r
	}
	own := accountPrefix + cluster.Name
	other := slices.IndexFunc(tokens, func(token corev1.Secret) bool {
		return accountOf(&token) != own && accountOf(&token) != impersonator && namedByKarmada(&token) && !isSystem(&token)
	})
	r.removeImpersonator = other < 0 && own != impersonator
	for i := range tokens {
		token := &tokens[i]
		switch left := leftByKarmada(cluster, token); {
		case left && accountOf(token) == impersonator && other >= 0:
			r.sharedWith = accountOf(&tokens[other])
		case left:
			r.secrets = append(r.secrets, token.Name)
		case accountOf(token) == impersonator:
			r.removeImpersonator = false
		}
	}
	return r
}

// RevokeKarmada deletes the never-expiring tokens that Karmada had for a migrated Cluster, and does nothing for any
// other. It can be run again. warn is told of a token that has to stay.
func RevokeKarmada(ctx context.Context, member *rest.Config, cluster *clusterv1alpha1.Cluster, warn func(string)) error {
	if migratedAt(cluster).IsZero() {
		return nil
	}
	s, err := dial(ctx, "member", member)
	if err != nil {
		return err
	}
	namespaces := []string{install.ClusterNamespace}
	if ref := cluster.Spec.SecretRef; ref != nil && ref.Namespace != install.ClusterNamespace {
		namespaces = append(namespaces, ref.Namespace)
	}
	for _, namespace := range namespaces {
		if err := s.revokeKarmadaIn(ctx, namespace, cluster, warn); err != nil {
			return fmt.Errorf("revoking Karmada's tokens in the member's namespace %s: %w", namespace, err)
		}
	}
	return nil
}

func (s *server) revokeKarmadaIn(ctx context.Context, namespace string, cluster *clusterv1alpha1.Cluster, warn func(string)) error {
	tokens, err := s.tokens(ctx, namespace)
	if err != nil {
		return err
	}
	plan := planRevocation(cluster, tokens)
	for i := range tokens {
		if slices.Contains(plan.secrets, tokens[i].Name) {
			if err := s.deleteExactly(ctx, &tokens[i]); err != nil {
				return err
			}
		}
	}
	if plan.sharedWith != "" && warn != nil {
		warn(fmt.Sprintf("the token of %[1]s is still valid, because the Karmada with the account %[2]s uses it too; "+
			"once that is gone, run in the member: kubectl -n %[3]s delete serviceaccount %[1]s %[2]s", impersonator, plan.sharedWith, namespace))
	}
	if !plan.removeImpersonator {
		return nil
	}
	return s.removeImpersonator(ctx, namespace, migratedAt(cluster))
}

// removeImpersonator deletes the account last, since that is how a second run finds the rest.
func (s *server) removeImpersonator(ctx context.Context, namespace string, migrated time.Time) error {
	user := &corev1.ServiceAccount{}
	err := s.Get(ctx, client.ObjectKey{Namespace: namespace, Name: impersonator}, user)
	if err != nil || user.CreationTimestamp.After(migrated) {
		return client.IgnoreNotFound(err)
	}
	binding := &rbacv1.ClusterRoleBinding{}
	if err := s.Get(ctx, client.ObjectKey{Name: impersonator}, binding); client.IgnoreNotFound(err) != nil {
		return err
	}
	alone := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: impersonator}}
	if binding.RoleRef.Name == impersonator && slices.Equal(binding.Subjects, alone) {
		if err := s.Delete(ctx, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: impersonator}}); client.IgnoreNotFound(err) != nil {
			return err
		}
		if err := s.deleteExactly(ctx, binding); err != nil {
			return err
		}
	}
	return s.deleteExactly(ctx, user)
}

// unknownToken returns a warning if the hub's earlier Secret came from Karmada with a token that is not of the usual
// account, as for a Cluster that was written by hand. Others may use such a token too, so it is not revoked.
func unknownToken(ctx context.Context, member *server, a account, earlier *corev1.Secret) string {
	if _, renewed := TermOf(earlier); renewed || earlier.Annotations[render.MigratedAnnotation] == "" {
		return ""
	}
	tokens, _ := member.tokens(ctx, a.user.Namespace) // without them, the warning is due
	i := indexOfToken(tokens, earlier.Data[clusterv1alpha1.SecretTokenKey])
	if i >= 0 && accountOf(&tokens[i]) == a.user.Name && (isSystem(&tokens[i]) || namedByKarmada(&tokens[i])) {
		return ""
	}
	return "the token that the hub had until now was made by hand, so it is not revoked; if Karmada has it, delete its Secret or its ServiceAccount in the member"
}
