package binding

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var definitionKind = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}

const (
	// bindingTakes is how long a CRD that a policy selects is expected to get a binding.
	bindingTakes = time.Minute
	// surveyTakes is how long a member's Cluster is expected to list a kind that the member has begun to serve.
	surveyTakes = 6 * time.Minute
)

// awaitDefinition holds a new placement back while the template's CRD is on its way to a cluster that could have a part in it.
// Shares stay as they are first given, so the first member to have the CRD would otherwise get them all. It also says which
// clusters are left out for want of the kind.
func awaitDefinition(s *Snapshot, in placement.Input, d placement.Decision, now time.Time, fx *effects) placement.Decision {
	if !s.Kind.Custom {
		return d
	}
	lacking := placement.LackingKind(in, d.AffinityName)
	if len(lacking) == 0 {
		return d
	}
	isNew := len(in.Evicting) == 0 && (len(in.Current) == 0 || d.Rearranged)
	chooses := in.Replicas != nil && placement.Divided(&in.Placement) || len(in.Placement.SpreadConstraints) > 0 || len(in.Placement.ClusterAffinities) > 1
	if isNew && chooses {
		if awaited := awaitingDefinition(s, lacking, now, fx); len(awaited) > 0 {
			message := fmt.Sprintf("it waits for the CRD %s to reach %s", definitionOf(s).Name, inShort(awaited))
			return placement.Decision{Clusters: in.Current, AffinityName: in.AffinityName, Failure: &placement.Failure{Reason: ReasonDefinitionPending, Message: message}}
		}
	}
	if d.Failure == nil {
		fx.remark(model.Waitf(ReasonKindLacking, "it is left out of %s, where the hub's versions of %s are not served", inShort(lacking), s.Ref.GroupKind))
	}
	return d
}

func definitionOf(s *Snapshot) model.Ref {
	return model.Ref{GroupKind: definitionKind, Name: s.Kind.Resource.GroupResource().String()}
}

// awaitingDefinition returns those of some clusters that are about to serve the template's kind.
func awaitingDefinition(s *Snapshot, clusters []string, now time.Time, fx *effects) []string {
	ref := definitionOf(s)
	clusters = slices.DeleteFunc(slices.Clone(clusters), func(cluster string) bool { return !s.Fleet.isReady(cluster) })
	sent := s.Lookup.Delivery(ref)
	fx.follow(ref)
	if sent.Plan == nil || isSearch(sent.Plan) {
		fx.wakeAt(now.Add(RetryEvery))
		if b := s.Lookup.BindingOf(ref); b != nil {
			receivers := sentTo(b)
			return slices.DeleteFunc(clusters, func(cluster string) bool { return !receivers.Has(cluster) })
		}
		if isAboutToBeBound(s, ref, now) {
			return clusters
		}
		return nil
	}
	return slices.DeleteFunc(clusters, func(cluster string) bool {
		report, planned := sent.Reports[cluster]
		switch {
		case !planned || sent.order(cluster).Action != delivery.Apply || report.State == delivery.Failed:
			return true
		case report.Copy == nil || report.State != delivery.Applied:
			return false
		}
		fx.wakeAt(now.Add(RetryEvery))
		return !isAboutToBeListed(report.Copy.Status, now)
	})
}

// sentTo are the clusters that a binding has, and shows no obstacle in. One that its status leaves out is waited for.
func sentTo(b *bindings.Binding) sets.Set[string] {
	clusters := sets.New(namesOf(b.Spec.Clusters)...)
	for _, item := range b.Status.AggregatedStatus {
		if item.AppliedMessage != "" {
			clusters.Delete(item.ClusterName)
		}
	}
	return clusters
}

// isAboutToBeBound is true for a CRD that a policy has selected a moment ago.
func isAboutToBeBound(s *Snapshot, ref model.Ref, now time.Time) bool {
	namesDefinitions := func(selector policyv1alpha1.ResourceSelector) bool { return selector.Kind == definitionKind.Kind }
	for _, p := range s.Policies {
		// Reading a CRD starts a watch of them all, which only such a policy has a use for.
		if p.Namespace != "" || !slices.ContainsFunc(p.Spec.ResourceSelectors, namesDefinitions) {
			continue
		}
		for _, crd := range s.Lookup.Objects(ref) {
			isRecent := now.Sub(crd.GetCreationTimestamp().Time) < bindingTakes || now.Sub(p.CreationTimestamp.Time) < bindingTakes
			if isRecent && policy.Selects(p, policy.TemplateOf(crd, s.Lookup.Kind(definitionKind))) {
				return true
			}
		}
	}
	return false
}

// isAboutToBeListed judges by the status of a member's CRD. One whose names are taken is never served, and one that has long
// been established without its Cluster showing it serves other versions.
func isAboutToBeListed(status []byte, now time.Time) bool {
	var crd apiextensionsv1.CustomResourceDefinitionStatus
	_ = json.Unmarshal(status, &crd) // a new one has none
	return !slices.ContainsFunc(crd.Conditions, func(c apiextensionsv1.CustomResourceDefinitionCondition) bool {
		isRefused := c.Type == apiextensionsv1.NamesAccepted && c.Status == apiextensionsv1.ConditionFalse
		isOld := c.Type == apiextensionsv1.Established && !c.LastTransitionTime.IsZero() && now.Sub(c.LastTransitionTime.Time) > surveyTakes
		return isRefused || isOld
	})
}

// inShort keeps a list of clusters short however large the fleet is.
func inShort(clusters []string) string {
	const shown = 5
	if len(clusters) <= shown {
		return strings.Join(clusters, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(clusters[:shown], ", "), len(clusters)-shown)
}
