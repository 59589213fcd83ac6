package tunnel

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/kubernetes"
)

const (
	// The member still decides each request, so a right that is remembered too long gives nothing.
	rememberAllowed, rememberDenied = time.Minute, 5 * time.Second
	mostRemembered                  = 4096
	reviewTimeout                   = 5 * time.Second
)

// rights knows whom the agent may impersonate in the member. It is safe for concurrent use.
type rights struct {
	member  kubernetes.Interface
	answers *cache.LRUExpireCache
	// self is the agent's own name in the member, once that was needed.
	self atomic.Pointer[string]
}

// subject is a user, group or ServiceAccount. Without a name it is all of them.
type subject struct{ resource, namespace, name string }

func newRights(member kubernetes.Interface) *rights {
	return &rights{member: member, answers: cache.NewLRUExpireCache(mostRemembered)}
}

// check divides a caller's groups into those that the agent may impersonate and the rest, since the member would refuse
// the whole request for one of those. If the agent may not impersonate the user, the error is a StatusError.
func (r *rights) check(ctx context.Context, user string, groups []string) (allowed, leftOut []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	if err := r.checkUser(ctx, user); err != nil {
		return nil, nil, err
	}
	for _, group := range groups {
		switch may, err := r.may(ctx, subject{resource: "groups", name: group}); {
		case err != nil:
			return nil, nil, err
		case may:
			allowed = append(allowed, group)
		default:
			leftOut = append(leftOut, group)
		}
	}
	return allowed, leftOut, nil
}

func (r *rights) checkUser(ctx context.Context, user string) error {
	who := subject{resource: "users", name: user}
	remedy := fmt.Sprintf("add %q to agent.impersonate.users", user)
	refuse := func(why string) error {
		return apierrors.NewForbidden(schema.GroupResource{Resource: who.resource}, who.name, errors.New(why))
	}
	if namespace, name, err := serviceaccount.SplitUsername(user); err == nil {
		who = subject{resource: "serviceaccounts", namespace: namespace, name: name}
		remedy = fmt.Sprintf("add %q to agent.impersonate.serviceAccountNamespaces", namespace)
		// Whoever can make a ServiceAccount of that name on the hub would have the agent's rights.
		if self, err := r.ownName(ctx); err != nil {
			return err
		} else if user == self {
			return refuse("that is the agent's own account in the member, which no caller may act as")
		}
	}
	if may, err := r.may(ctx, who); err != nil || may {
		return err
	}
	return refuse("the member's agent may not impersonate this caller; in the values of the agent's Helm chart, " + remedy + ", or set agent.impersonate.all")
}

func groupsLeftOut(groups []string) string {
	return fmt.Sprintf("the member was not told of your groups %q, which its agent may not impersonate; see agent.impersonate.groups in the values of the agent's Helm chart", groups)
}

func (r *rights) ownName(ctx context.Context) (string, error) {
	if self := r.self.Load(); self != nil {
		return *self, nil
	}
	review, err := r.member.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		// Not wrapped: a refusal of the agent must not pass for one of the caller.
		return "", errors.New("asking for its own name: " + err.Error())
	}
	r.self.Store(&review.Status.UserInfo.Username)
	return review.Status.UserInfo.Username, nil
}

// may asks about all subjects of the kind first, which for most agents is the only question.
func (r *rights) may(ctx context.Context, who subject) (bool, error) {
	if all, err := r.review(ctx, subject{resource: who.resource}); err != nil || all {
		return all, err
	}
	return r.review(ctx, who)
}

func (r *rights) review(ctx context.Context, who subject) (bool, error) {
	if allowed, known := r.answers.Get(who); known {
		return allowed.(bool), nil
	}
	review, err := r.member.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "impersonate", Resource: who.resource, Namespace: who.namespace, Name: who.name,
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		return false, errors.New("asking whom it may impersonate: " + err.Error()) // not wrapped, as in ownName
	}
	remember := rememberDenied
	if review.Status.Allowed {
		remember = rememberAllowed
	}
	r.answers.Add(who, review.Status.Allowed, remember)
	return review.Status.Allowed, nil
}
