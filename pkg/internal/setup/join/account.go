package join

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

const accountPrefix = "karmada-"

// account is what the hub acts as in a member.
type account struct {
	namespace *corev1.Namespace
	user      *corev1.ServiceAccount
	role      *rbacv1.ClusterRole
	binding   *rbacv1.ClusterRoleBinding
	// token exists only for a token that does not expire.
	token *corev1.Secret
}

func accountFor(namespace, cluster string) account {
	name := accountPrefix + cluster
	role := "karmada-controller-manager:" + name
	token := &corev1.Secret{ObjectMeta: systemMeta(namespace, name), Type: corev1.SecretTypeServiceAccountToken}
	token.Annotations = map[string]string{corev1.ServiceAccountNameKey: name}
	return account{
		namespace: &corev1.Namespace{ObjectMeta: systemMeta("", namespace)},
		user:      &corev1.ServiceAccount{ObjectMeta: systemMeta(namespace, name)},
		// Any kind can be propagated, roles included, so the hub needs every right.
		role: &rbacv1.ClusterRole{ObjectMeta: systemMeta("", role), Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}},
			{NonResourceURLs: []string{"*"}, Verbs: []string{"get"}},
		}},
		binding: &rbacv1.ClusterRoleBinding{
			ObjectMeta: systemMeta("", role),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}},
		},
		token: token,
	}
}

func (a account) create(ctx context.Context, member *server, made *undo) error {
	// An unjoin, or a join that failed, may have deleted the namespace a moment ago.
	err := wait.PollUntilContextTimeout(ctx, pollEvery, 30*time.Second, true, func(ctx context.Context) (bool, error) {
		namespace := a.namespace.DeepCopy()
		err := made.ensure(ctx, member, namespace)
		// It may also go between the attempt to create it and the reading of it.
		return err == nil && namespace.DeletionTimestamp == nil, client.IgnoreNotFound(err)
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = fmt.Errorf("namespace %s is still being deleted; try again when it is gone", a.namespace.Name)
	}
	if err != nil {
		return err
	}
	subject := a.binding.Subjects[0]
	for _, part := range []client.Object{a.user, a.role, a.binding} {
		if err := made.ensure(ctx, member, part); err != nil {
			return err
		}
	}
	if !isSystem(a.binding) || slices.Contains(a.binding.Subjects, subject) {
		return nil
	}
	// An earlier join had the account in another namespace.
	a.binding.Subjects = append(a.binding.Subjects, subject)
	return member.Update(ctx, a.binding)
}

// ownTokens returns the Secrets that joining made for the account.
func (a account) ownTokens(ctx context.Context, member *server) ([]corev1.Secret, error) {
	tokens, err := member.tokens(ctx, a.user.Namespace)
	return slices.DeleteFunc(tokens, func(token corev1.Secret) bool { return !isSystem(&token) || accountOf(&token) != a.user.Name }), err
}

// nonExpiringToken returns a token that does not expire. It is none that a Karmada has, or that was ever revoked.
func (a account) nonExpiringToken(ctx context.Context, member *server, cluster *clusterv1alpha1.Cluster, made *undo) ([]byte, error) {
	tokens, err := a.ownTokens(ctx, member)
	if err != nil {
		return nil, err
	}
	tokens = slices.DeleteFunc(tokens, func(token corev1.Secret) bool { return leftByKarmada(cluster, &token) })
	switch {
	case len(tokens) > 0:
		a.token.Name = tokens[0].Name
	case !made.has(a.user):
		// Such a token follows from its account and its Secret's name, so an earlier name would bring the earlier token back.
		a.token.Name, a.token.GenerateName = "", a.user.Name+"-"
	}
	if err := made.ensure(ctx, member, a.token); err != nil {
		return nil, err
	}
	err = wait.PollUntilContextTimeout(ctx, pollEvery, 20*time.Second, true, func(ctx context.Context) (bool, error) {
		err := member.Get(ctx, client.ObjectKeyFromObject(a.token), a.token)
		return len(a.token.Data[corev1.ServiceAccountTokenKey]) > 0, err
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = errors.New("no token was issued; check that kube-controller-manager runs its serviceaccount-token controller")
	}
	return a.token.Data[corev1.ServiceAccountTokenKey], err
}

// revoke deletes the token that does not expire, if that is the one which the hub has just stopped using.
func (a account) revoke(ctx context.Context, member *server, replaced []byte) error {
	tokens, err := a.ownTokens(ctx, member)
	if i := indexOfToken(tokens, replaced); i >= 0 {
		return member.deleteExactly(ctx, &tokens[i])
	}
	return err
}

func indexOfToken(secrets []corev1.Secret, token []byte) int {
	return slices.IndexFunc(secrets, func(secret corev1.Secret) bool { return bytes.Equal(secret.Data[corev1.ServiceAccountTokenKey], token) })
}

// remove keeps the namespace while another hub has an account in it.
func (a account) remove(ctx context.Context, member *server) error {
	tokens, err := a.ownTokens(ctx, member)
	if err != nil {
		return err
	}
	var parts []client.Object
	for i := range tokens {
		parts = append(parts, &tokens[i])
	}
	for _, part := range append(parts, a.binding, a.role, a.user) {
		if err := member.deleteIfOurs(ctx, part); err != nil {
			return err
		}
	}
	if a.namespace.Name != install.ClusterNamespace {
		return nil // a namespace that the user chose may hold anything
	}
	var secrets corev1.SecretList
	var users corev1.ServiceAccountList
	here := client.InNamespace(a.namespace.Name)
	if err := errors.Join(member.List(ctx, &secrets, here), member.List(ctx, &users, here)); err != nil {
		return err
	}
	if len(secrets.Items) > 0 || slices.ContainsFunc(users.Items, func(user corev1.ServiceAccount) bool { return user.Name != "default" }) {
		return nil
	}
	return member.deleteIfOurs(ctx, a.namespace)
}
