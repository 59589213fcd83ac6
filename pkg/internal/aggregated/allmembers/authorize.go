package allmembers

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/fanout"
)

const parallelReviews = 16

// allowedClusters returns those that the caller could have named in place of *, and reports the others. To RBAC, * is a name
// like any other, so the right to use it says nothing about a member.
func (h *handler) allowedClusters(ctx context.Context, report *fanout.Report) ([]string, error) {
	caller, hasCaller := request.UserFrom(ctx)
	outer, hasInfo := request.RequestInfoFrom(ctx)
	if !hasCaller || !hasInfo {
		return nil, errors.New("the request has not been authenticated")
	}
	allows := func(ctx context.Context, cluster string) (bool, error) {
		decision, _, err := h.authorizer.Authorize(ctx, authorizer.AttributesRecord{
			User: caller, Verb: outer.Verb, ResourceRequest: true,
			APIGroup: outer.APIGroup, APIVersion: outer.APIVersion, Resource: "clusters", Subresource: "proxy", Name: cluster,
		})
		if decision != authorizer.DecisionAllow && err != nil {
			return false, fanout.Error(http.StatusServiceUnavailable, "the hub cannot tell which members you may use: %v", err)
		}
		return decision == authorizer.DecisionAllow, nil
	}

	clusters, err := h.members.Names(ctx)
	if err != nil {
		return nil, err
	}
	if all, err := allows(ctx, ""); all || err != nil {
		return clusters, err
	}

	decisions := make([]bool, len(clusters))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReviews)
	for i, cluster := range clusters {
		group.Go(func() (err error) {
			decisions[i], err = allows(ctx, cluster)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var allowed []string
	reason := fmt.Sprintf("the hub does not let you %s its clusters/proxy", outer.Verb)
	for i, cluster := range clusters {
		if decisions[i] {
			allowed = append(allowed, cluster)
		} else {
			report.LeaveOut(fanout.Failure{Cluster: cluster, Code: http.StatusForbidden, Reason: reason})
		}
	}
	return allowed, nil
}
