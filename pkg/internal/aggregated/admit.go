package aggregated

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
)

var (
	requestInfos    = &apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("apis")}
	repeatedSlashes = regexp.MustCompile(`//+`)
)

// admit refuses a request that is not from the hub's API server, or that could be misread. Otherwise it returns the
// request with its caller and its RequestInfo in the context.
func admit(frontProxy authenticator.Request, request *http.Request) (*http.Request, error) {
	identity, vouched, err := frontProxy.AuthenticateRequest(request)
	if err != nil || !vouched {
		return nil, apierrors.NewUnauthorized("only the hub's API server may call this, with its front-proxy certificate")
	}
	// The API server takes away those that it has authorized, and has made their user the caller.
	for key := range request.Header {
		if strings.HasPrefix(key, "Impersonate-") {
			return nil, apierrors.NewBadRequest(fmt.Sprintf("the header %s is refused: a member sees the caller and nobody else", key))
		}
	}
	if err := api.CheckPath(request.URL.Path); err != nil {
		return nil, err
	}
	// The route and the authorization must follow from the same segments.
	request.URL.Path, request.URL.RawPath = repeatedSlashes.ReplaceAllString(request.URL.Path, "/"), ""
	info, err := requestInfos.NewRequestInfo(request)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return request.WithContext(apirequest.WithRequestInfo(apirequest.WithUser(request.Context(), identity.User), info)), nil
}

// authorized calls a handler if the hub lets the caller make the request.
func authorized(hub authorizer.UnconditionalAuthorizer, handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		ctx := request.Context()
		caller, _ := apirequest.UserFrom(ctx)
		info, _ := apirequest.RequestInfoFrom(ctx)
		decision, _, err := hub.Authorize(ctx, authorizer.AttributesRecord{
			User: caller, Verb: info.Verb, ResourceRequest: info.IsResourceRequest, Path: info.Path, Namespace: info.Namespace,
			APIGroup: info.APIGroup, APIVersion: info.APIVersion, Resource: info.Resource, Subresource: info.Subresource, Name: info.Name,
		})
		switch {
		case decision == authorizer.DecisionAllow:
			handler.ServeHTTP(w, request)
		case err != nil:
			api.WriteError(w, apierrors.NewServiceUnavailable("cannot ask the API server for the caller's rights: "+err.Error()))
		default:
			refusal := fmt.Sprintf("User %q cannot %s resource %q", caller.GetName(), info.Verb, path.Join(info.Resource, info.Subresource))
			api.WriteError(w, apierrors.NewForbidden(schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}, info.Name, errors.New(refusal)))
		}
	})
}
