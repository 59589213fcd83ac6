package allmembers

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fanout"
)

func (h *handler) serveObject(w http.ResponseWriter, r *http.Request, info *request.RequestInfo) {
	s := &search{members: fanout.OnBehalfOf(r, h.members), info: info}
	clusters, err := h.allowedClusters(r.Context(), &s.report)
	if err != nil {
		api.WriteError(w, err)
		return
	}
	holder, err := s.holder(r.Context(), clusters)
	s.report.WriteWarnings(w.Header())
	if err != nil {
		api.WriteError(w, err)
		return
	}
	h.members.Serve(holder, w, r)
}

// search finds the member that a request for one object is meant for.
type search struct {
	members api.Members
	info    *request.RequestInfo

	holders []string
	// report has all members that did not say whether they have the object.
	report fanout.Report
	// undecided has those of them that might have it, and might carry out the request.
	undecided fanout.Report
}

func (s *search) holder(ctx context.Context, clusters []string) (string, error) {
	refusals := s.getObject(ctx, clusters)
	switch {
	case !s.isPlainRead():
		s.reviewAccess(ctx, refusals)
	case s.info.Subresource != "":
		s.getSubresource(ctx, refusals)
	default:
		for _, refusal := range refusals {
			s.report.LeaveOut(refusal)
		}
	}
	slices.Sort(s.holders)
	resource := schema.GroupResource{Group: s.info.APIGroup, Resource: s.info.Resource}
	if !s.isPlainRead() && len(s.holders) < 2 {
		problem := fmt.Sprintf("cannot tell which members have %s %q, so nothing was done: %s", resource, s.name(), fanout.NameACluster)
		if err := s.undecided.Unknown(problem); err != nil {
			return "", err
		}
	}
	return fanout.OnlyHolder(resource, s.name(), s.holders, &s.report)
}

// isPlainRead goes by a list of subresources, because a GET can also execute: exec, attach, portforward and proxy take one.
func (s *search) isPlainRead() bool {
	return s.info.Verb == "get" && slices.Contains([]string{"", "status", "scale", "log"}, s.info.Subresource)
}

// name is the object's. In the path of a proxy it may have a scheme and a port.
func (s *search) name() string {
	if _, name, _, valid := utilnet.SplitSchemeNamePort(s.info.Name); valid && s.info.Subresource == "proxy" {
		return name
	}
	return s.info.Name
}

func (s *search) objectPath() string {
	prefix := path.Join("/", s.info.APIPrefix, s.info.APIGroup, s.info.APIVersion)
	if s.info.Namespace != "" && s.info.Resource != "namespaces" {
		prefix += "/namespaces/" + s.info.Namespace
	}
	return prefix + "/" + s.info.Resource + "/" + s.name()
}

// getObject asks for the object's metadata, and returns the refusals.
func (s *search) getObject(ctx context.Context, clusters []string) (refusals []fanout.Failure) {
	question := fanout.Question{Path: s.objectPath(), Accept: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"}
	answers := fanout.Ask(ctx, s.members, clusters,
		func(string) fanout.Question { return question },
		func(_ string, body []byte) (struct{}, error) { return struct{}{}, fanout.CheckName(body, s.name()) })
	for _, answer := range answers {
		switch {
		case answer.Failure == nil:
			s.holders = append(s.holders, answer.Cluster)
		case answer.Failure.Code == http.StatusForbidden:
			refusals = append(refusals, *answer.Failure)
		case answer.Failure.Code != http.StatusNotFound:
			s.report.LeaveOut(*answer.Failure)
			s.undecided.LeaveOut(*answer.Failure)
		}
	}
	return refusals
}

// getSubresource is for a caller who may read a pod's log, say, but not the pod.
func (s *search) getSubresource(ctx context.Context, refusals []fanout.Failure) {
	question := fanout.Question{Path: s.objectPath() + "/" + s.info.Subresource}
	isLog := s.info.Subresource == "log"
	if isLog {
		question.Query = url.Values{"limitBytes": {"1"}}
	}
	answers := fanout.Ask(ctx, s.members, clustersOf(refusals),
		func(string) fanout.Question { return question },
		func(string, []byte) (struct{}, error) { return struct{}{}, nil })
	for _, answer := range answers {
		switch {
		// A pod that has several containers, or one that has not started, answers 400.
		case answer.Failure == nil, isLog && answer.Failure.Code == http.StatusBadRequest:
			s.holders = append(s.holders, answer.Cluster)
		case answer.Failure.Code != http.StatusNotFound:
			s.report.LeaveOut(*answer.Failure)
		}
	}
}

// reviewAccess asks the members that hide the object whether they would allow the request. One that would not cannot be the one
// that is meant, so a caller with rights in only some members can still work in those.
func (s *search) reviewAccess(ctx context.Context, refusals []fanout.Failure) {
	body, _ := json.Marshal(authorizationv1.SelfSubjectAccessReview{ // it has only strings
		TypeMeta: metav1.TypeMeta{APIVersion: "authorization.k8s.io/v1", Kind: "SelfSubjectAccessReview"},
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: s.info.Verb, Group: s.info.APIGroup, Version: s.info.APIVersion, Resource: s.info.Resource,
			Subresource: s.info.Subresource, Namespace: s.info.Namespace, Name: s.info.Name,
		}},
	})
	question := fanout.Question{Path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", Accept: "application/json", Body: body}
	answers := fanout.Ask(ctx, s.members, clustersOf(refusals),
		func(string) fanout.Question { return question },
		func(_ string, body []byte) (bool, error) {
			var review authorizationv1.SelfSubjectAccessReview
			err := json.Unmarshal(body, &review)
			return review.Status.Allowed, err
		})
	for i, answer := range answers {
		s.report.LeaveOut(refusals[i])
		switch {
		case answer.Value:
			s.undecided.LeaveOut(refusals[i])
		case answer.Failure != nil && answer.Failure.Code != http.StatusForbidden: // that is from a member that does not let the caller in at all
			s.undecided.LeaveOut(fanout.Failure{Cluster: answer.Cluster, Code: http.StatusServiceUnavailable, Reason: answer.Failure.Reason})
		}
	}
}

func clustersOf(failures []fanout.Failure) []string {
	var clusters []string
	for _, failure := range failures {
		clusters = append(clusters, failure.Cluster)
	}
	return clusters
}
