package tunnel

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

var attachResource = clusterv1alpha1.GroupVersion.WithResource("clusters/" + Subresource).GroupResource()

// admission says which agent a Cluster admits. The zero value admits none.
type admission struct {
	cluster types.UID
	key     string
}

func admissionOf(cluster *clusterv1alpha1.Cluster) admission {
	if cluster == nil || cluster.Spec.SyncMode != clusterv1alpha1.SyncModePull || cluster.Annotations[agentv1alpha1.KeyAnnotation] == "" {
		return admission{}
	}
	return admission{cluster: cluster.UID, key: cluster.Annotations[agentv1alpha1.KeyAnnotation]}
}

func (h *Hub) admissionNow(ctx context.Context, name string) (admission, error) {
	var cluster clusterv1alpha1.Cluster
	if err := h.clusters.Get(ctx, client.ObjectKey{Name: name}, &cluster); err != nil {
		return admission{}, client.IgnoreNotFound(err)
	}
	return admissionOf(&cluster), nil
}

// checkCaller refuses even an administrator: whoever holds the tunnel sees every request for the member.
func (h *Hub) checkCaller(cluster string, r *http.Request) *apierrors.StatusError {
	account := h.options.Account(cluster)
	if caller, known := request.UserFrom(r.Context()); !known || !serviceaccount.MatchesUsername(account.Namespace, account.Name, caller.GetName()) {
		return apierrors.NewForbidden(attachResource, cluster, fmt.Errorf("only its agent, the ServiceAccount %s, may open a tunnel", account))
	}
	return nil
}

// admit checks that the caller's token is of the account that was made for the Cluster and its present key. The API server
// takes the token of an earlier account for some seconds more, and a tunnel would outlast those.
func (h *Hub) admit(cluster string, r *http.Request) (admission, *apierrors.StatusError) {
	refuse := func(why string) (admission, *apierrors.StatusError) {
		return admission{}, apierrors.NewForbidden(attachResource, cluster, errors.New(why))
	}
	fail := func(err error) (admission, *apierrors.StatusError) {
		return admission{}, apierrors.NewServiceUnavailable("cannot check the agent: " + err.Error())
	}
	const revoked = "the agent's token has been revoked; run tidectl register again"

	ctx, name := r.Context(), h.options.Account(cluster)
	admitted, err := h.admissionNow(ctx, cluster)
	if err != nil {
		return fail(err)
	}
	if admitted == (admission{}) {
		return refuse("it is no pull member with a registered agent")
	}
	account, err := h.typed.CoreV1().ServiceAccounts(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return refuse(revoked)
	} else if err != nil {
		return fail(err)
	}
	owners := account.OwnerReferences
	if len(owners) != 1 || admitted != (admission{cluster: owners[0].UID, key: account.Annotations[agentv1alpha1.KeyAnnotation]}) {
		return refuse(revoked)
	}
	token := r.Header.Get(tokenHeader)
	if token == "" {
		return refuse("the header " + tokenHeader + " is missing")
	}
	review, err := h.typed.AuthenticationV1().TokenReviews().Create(ctx, &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return fail(err)
	}
	if !review.Status.Authenticated || review.Status.User.UID != string(account.UID) {
		return refuse(revoked)
	}
	return admitted, nil
}
