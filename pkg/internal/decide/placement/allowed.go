package placement

import (
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// ReasonAllowedUnknown is that of a Failure for an Allowed that has an Err.
const ReasonAllowedUnknown = "InvalidAllowedClusters"

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// Allowed is where the objects of a namespace may run. The zero value allows every cluster.
type Allowed struct {
	// Namespace is set if there is a limit, and Selector is that limit as its administrator wrote it.
	Namespace, Selector string
	// Err is why the limit is not known. No cluster is allowed then, and none may be left because of that.
	Err error

	parsed labels.Selector
}

// AllowedBy reads a Namespace's annotation.
func AllowedBy(namespace metav1.Object) Allowed {
	text, annotated := namespace.GetAnnotations()[policyv1alpha1.AllowedClustersAnnotation]
	if !annotated {
		return Allowed{}
	}
	return ParseAllowed(namespace.GetName(), text)
}

// ParseAllowed takes the value of a Namespace's annotation.
func ParseAllowed(namespace, text string) Allowed {
	a := Allowed{Namespace: namespace, Selector: text}
	parsed, err := labels.Parse(text)
	if strings.TrimSpace(text) == "" {
		// As a selector it would match every cluster, and it may as well be a script's unset variable.
		err = errors.New("it is empty")
	}
	if err != nil {
		a.Err = fmt.Errorf("%s is no label selector, so nothing is placed or changed until it is corrected or removed: %w", a.Source(), err)
	}
	a.parsed = parsed
	return a
}

// Source names the annotation and its Namespace.
func (a Allowed) Source() string {
	return policyv1alpha1.AllowedClustersAnnotation + " of Namespace " + a.Namespace
}

// Same is true if both were read from the same annotation, or from none.
func (a Allowed) Same(other Allowed) bool {
	return a.Namespace == other.Namespace && a.Selector == other.Selector
}

// Has says whether a cluster is allowed.
func (a Allowed) Has(cluster *clusterv1alpha1.Cluster) bool {
	return a.Err == nil && (a.parsed == nil || a.parsed.Matches(labels.Set(cluster.Labels)))
}

// Objection is for a cluster that is not allowed. It completes a sentence that begins with the cluster's name.
func (a Allowed) Objection() string { return "is not allowed by " + a.Source() }

// staysWhereNotAllowed is true if the current clusters remain candidates, allowed or not. That is for a template which cannot
// leave them by itself, and whose clusters are chosen again in every decision. A division must pass them over, so that they
// get none of its growth.
func (in *Input) staysWhereNotAllowed(term policyv1alpha1.ClusterAffinityTerm) bool {
	if in.GVK.GroupKind() == namespaceKind {
		return true // all that is in it would go with it
	}
	return !in.divided() && in.whyItStays() != "" && in.sameRules(term)
}

// remarkOnNotAllowed names a cluster that a decision keeps though it is not allowed, if there is one.
func (in *Input) remarkOnNotAllowed(d Decision) string {
	if in.Allowed.Namespace == "" || d.Failure != nil || in.whyItStays() == "" {
		return ""
	}
	shares := sharesOf(d.Clusters)
	for _, cluster := range in.Clusters {
		if _, placed := shares[cluster.Name]; placed && !in.Allowed.Has(cluster) {
			return fmt.Sprintf("%s %s, but it stays, because %s; move it with a WorkloadRebalancer", cluster.Name, in.Allowed.Objection(), in.whyItStays())
		}
	}
	return ""
}
