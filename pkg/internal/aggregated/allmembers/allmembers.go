// Package allmembers serves clusters/*/proxy, which shows the members as one cluster: a list has the items of all, and a request
// for one object goes to the member that has it.
package allmembers

import (
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fanout"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/metrics"
)

var paths = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

type handler struct {
	members    api.Members
	hub        api.Hub
	authorizer authorizer.Authorizer
	budget     *fanout.Budget
}

// New returns the handler. A request's path is the one for the members. Its context has the caller, and the RequestInfo of the
// request to the hub.
func New(members api.Members, hub api.Hub, authorizer authorizer.Authorizer, budget *fanout.Budget) http.Handler {
	return &handler{members: members, hub: hub, authorizer: authorizer, budget: budget}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	info, err := paths.NewRequestInfo(r)
	switch {
	case err != nil:
		api.WriteError(w, apierrors.NewBadRequest(err.Error()))
	case !info.IsResourceRequest:
		h.hub.ServeHTTP(w, r)
	case info.Verb == "list":
		h.serveList(w, r, info)
	case isAboutOneObject(info):
		h.serveObject(w, r, info)
	default:
		verb := info.Verb
		if verb == "" {
			verb = r.Method
		}
		api.WriteError(w, fanout.Error(http.StatusMethodNotAllowed, "cannot %s %s in all members: %s", verb, info.Resource, fanout.NameACluster))
	}
}

func isAboutOneObject(info *request.RequestInfo) bool {
	switch info.Verb {
	case "get", "update", "patch", "delete":
		return info.Name != ""
	case "watch", "proxy":
		return false
	}
	return info.Subresource != "" // such as a POST to exec or eviction
}

func (h *handler) serveList(w http.ResponseWriter, r *http.Request, info *request.RequestInfo) {
	var report fanout.Report
	clusters, err := h.allowedClusters(r.Context(), &report)
	if err != nil {
		api.WriteError(w, err)
		return
	}
	share := h.budget.Share(w, r)
	defer share.Release()
	list := fanout.List{
		Members:    fanout.OnBehalfOf(r, h.members),
		Share:      share,
		Clusters:   clusters,
		Question:   fanout.Question{Path: r.URL.Path, Query: r.URL.Query(), Accept: asJSON(r.Header.Get("Accept"))},
		APIVersion: schema.GroupVersion{Group: info.APIGroup, Version: info.APIVersion}.String(),
	}
	isMetrics := info.APIGroup == metricsv1beta1.GroupName
	if isMetrics {
		list.NotServed = metrics.NotServed
	}
	page, err := list.Page(r.Context(), &report)
	if err == nil && isMetrics {
		err = metrics.WarnOfSameNames(w.Header(), info.Resource, page)
	}
	report.WriteWarnings(w.Header())
	if err != nil {
		api.WriteError(w, err)
		return
	}
	api.WriteJSON(w, http.StatusOK, page)
}

// asJSON asks for the same forms as an Accept header, such as a Table, but each in JSON, the only encoding that all kinds have.
func asJSON(accept string) string {
	var forms []string
	for form := range strings.SplitSeq(accept, ",") {
		if _, parameters, found := strings.Cut(form, ";"); found {
			forms = append(forms, "application/json;"+parameters)
		} else {
			forms = append(forms, "application/json")
		}
	}
	return strings.Join(forms, ",")
}
