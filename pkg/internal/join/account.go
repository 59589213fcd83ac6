package join

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/install"
)

// account is what the hub acts as in a member.
type account struct {
	namespace *corev1.Namespace
	token     *corev1.Secret
	// parts are all but the namespace, in the order of creation.
	parts []client.Object
}

func accountFor(cluster string) account {
	name := "karmada-" + cluster
	role := "karmada-controller-manager:" + name
	token := &corev1.Secret{ObjectMeta: systemMeta(install.ClusterNamespace, name), Type: corev1.SecretTypeServiceAccountToken}
	token.Annotations = map[string]string{corev1.ServiceAccountNameKey: name}
	return account{
		namespace: &corev1.Namespace{ObjectMeta: systemMeta("", install.ClusterNamespace)},
		token:     token,
		parts: []client.Object{
			&corev1.ServiceAccount{ObjectMeta: systemMeta(install.ClusterNamespace, name)},
			// Any kind can be propagated, roles included, so the hub needs every right.
			&rbacv1.ClusterRole{ObjectMeta: systemMeta("", role), Rules: []rbacv1.PolicyRule{
				{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}},
				{NonResourceURLs: []string{"*"}, Verbs: []string{"get"}},
			}},
			&rbacv1.ClusterRoleBinding{
				ObjectMeta: systemMeta("", role),
				RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
				Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: install.ClusterNamespace, Name: name}},
			},
			token,
		},
	}
}

// create returns the account's token.
func (a account) create(ctx context.Context, member *server, made *undo) ([]byte, error) {
	// An unjoin, or a join that failed, may have deleted the namespace a moment ago.
	err := wait.PollUntilContextTimeout(ctx, pollEvery, 30*time.Second, true, func(ctx context.Context) (bool, error) {
		namespace := a.namespace.DeepCopy()
		err := made.ensure(ctx, member, namespace)
		return namespace.DeletionTimestamp == nil, err
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = fmt.Errorf("namespace %s is still being deleted; try again when it is gone", a.namespace.Name)
	}
	if err != nil {
		return nil, err
	}
	for _, part := range a.parts {
		if err := made.ensure(ctx, member, part); err != nil {
			return nil, err
		}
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

// remove keeps the namespace while another hub has an account in it.
func (a account) remove(ctx context.Context, member *server) error {
	for _, part := range slices.Backward(a.parts) {
		if err := member.deleteIfOurs(ctx, part); err != nil {
			return err
		}
	}
	var secrets corev1.SecretList
	if err := member.List(ctx, &secrets, client.InNamespace(a.namespace.Name)); err != nil || len(secrets.Items) > 0 {
		return err
	}
	return member.deleteIfOurs(ctx, a.namespace)
}
