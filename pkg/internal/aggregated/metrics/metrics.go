// Package metrics serves metrics.k8s.io on the hub, from the members' own metrics APIs, so that kubectl top shows the fleet.
package metrics

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fanout"
)

const (
	root = "/apis/metrics.k8s.io/v1beta1"
	// NotServed is why a member without a metrics API is named: its pods are missing from the figures.
	NotServed = "it does not serve metrics.k8s.io"
	// kubectl takes the percentages from the Nodes of the server that it talks to, and without them moves the memory to the left.
	noPercentages = "the hub has no Nodes, so kubectl top shows CPU and memory in its first two columns, and no percentages: " +
		"for those, use tidectl top nodes"
)

var discovery = metav1.APIResourceList{
	TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
	GroupVersion: metricsv1beta1.SchemeGroupVersion.String(),
	APIResources: []metav1.APIResource{
		{Name: "nodes", Kind: "NodeMetrics", Verbs: []string{"get", "list"}},
		{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"get", "list"}},
	},
}

type handler struct {
	members api.Members
	budget  *fanout.Budget
}

// New returns the handler of /apis/metrics.k8s.io/v1beta1 and all below it. A request's context has the caller and the RequestInfo.
func New(members api.Members, budget *fanout.Budget) http.Handler {
	return handler{members: members, budget: budget}
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	share := h.budget.Share(w, r)
	defer share.Release()
	var report fanout.Report
	answer, err := h.answer(r, share, &report, w.Header())
	report.WriteWarnings(w.Header())
	if err != nil {
		api.WriteError(w, err)
		return
	}
	api.WriteJSON(w, http.StatusOK, answer)
}

func (h handler) answer(r *http.Request, share *fanout.Share, report *fanout.Report, header http.Header) (any, error) {
	if r.Method == http.MethodGet && strings.TrimSuffix(r.URL.Path, "/") == root {
		return discovery, nil
	}
	info, found := request.RequestInfoFrom(r.Context())
	if !found || !isServed(info) {
		return nil, fanout.Error(http.StatusNotFound, "the hub does not serve %s", r.URL.Path)
	}
	if info.Verb != "get" && info.Verb != "list" {
		return nil, fanout.Error(http.StatusMethodNotAllowed, "cannot %s metrics, only get and list them", info.Verb)
	}
	clusters, err := h.members.Names(r.Context())
	if err != nil {
		return nil, err
	}
	if info.Verb == "get" {
		item, err := h.get(r, info, clusters, report)
		if err != nil || !wantsTable(r) {
			return item, err
		}
		return table(r, info.Resource, &fanout.Page{Items: []json.RawMessage{item}})
	}

	page, err := fanout.List{
		Members:    fanout.OnBehalfOf(r, h.members),
		Share:      share,
		Clusters:   clusters,
		Question:   fanout.Question{Path: r.URL.Path, Query: r.URL.Query(), Accept: "application/json"},
		APIVersion: discovery.GroupVersion,
		NotServed:  NotServed,
		Check:      check,
	}.Page(r.Context(), report)
	if err != nil {
		return nil, err
	}
	if wantsTable(r) {
		return table(r, info.Resource, page)
	}
	if info.Resource == "nodes" && strings.HasPrefix(r.UserAgent(), "kubectl") {
		fanout.Warn(header, noPercentages)
	}
	return page, WarnOfSameNames(header, info.Resource, page)
}

func isServed(info *request.RequestInfo) bool {
	switch {
	case info.Subresource != "":
		return false
	case info.Resource == "pods":
		return info.Namespace != "" || info.Verb != "get"
	}
	return info.Resource == "nodes" && info.Namespace == ""
}

// get returns the metrics of one pod or node, from the only member that has any.
func (h handler) get(r *http.Request, info *request.RequestInfo, clusters []string, report *fanout.Report) (json.RawMessage, error) {
	answers := fanout.Ask(r.Context(), fanout.OnBehalfOf(r, h.members), clusters,
		func(string) fanout.Question { return fanout.Question{Path: r.URL.Path, Accept: "application/json"} },
		func(cluster string, body []byte) ([]byte, error) {
			if err := errors.Join(fanout.CheckName(body, info.Name), check(body)); err != nil {
				return nil, err
			}
			return fanout.Mark(body, cluster)
		})
	var holders []string
	var item []byte
	for _, answer := range answers {
		switch failure := answer.Failure; {
		case failure == nil:
			holders = append(holders, answer.Cluster)
			item = answer.Value
		case failure.Code != http.StatusNotFound:
			report.LeaveOut(*failure)
		case !failure.AboutObject:
			failure.Reason = NotServed
			report.LeaveOut(*failure)
		}
	}
	_, err := fanout.OnlyHolder(schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}, info.Name, holders, report)
	return item, err
}
