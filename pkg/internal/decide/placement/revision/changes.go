package revision

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// mostChanges is how many objects a revision's entry in the history names.
const mostChanges = 8

// Changes names the objects that were edited, added or removed between two revisions. rules are the workload's.
func Changes(before, after *Content, rules interpreter.Rules) (titles []string) {
	add := func(title string) {
		if !slices.Contains(titles, title) {
			titles = append(titles, title)
		}
	}
	compare := func(was, is Object, rules interpreter.Rules) {
		if was.Digest == is.Digest {
			return
		}
		if editHash(was, rules) != editHash(is, rules) {
			add(is.Title())
		}
		for _, p := range slices.Concat(notIn(is.Overrides, was.Overrides), notIn(was.Overrides, is.Overrides)) {
			add(override.Title(p))
		}
	}
	compare(before.Workload, after.Workload, rules)
	for _, is := range after.Dependencies {
		if was, had := before.Dependency(is.Ref()); had {
			compare(was, is, interpreter.Rules{})
		} else {
			add(is.Title())
		}
	}
	for _, was := range before.Dependencies {
		if _, has := after.Dependency(was.Ref()); !has {
			add(was.Title())
		}
	}
	if len(titles) > mostChanges {
		return append(titles[:mostChanges], fmt.Sprintf("%d more", len(titles)-mostChanges))
	}
	return titles
}

// editHash is empty if the kind's script fails.
func editHash(o Object, rules interpreter.Rules) string {
	uncounted, err := withoutCount(o.Template, rules)
	if err != nil {
		return ""
	}
	return render.EditHash(uncounted)
}

// notIn returns those of some overrides that others do not have as they are.
func notIn(some, others []*override.Policy) []*override.Policy {
	return slices.DeleteFunc(slices.Clone(some), func(p *override.Policy) bool {
		return slices.ContainsFunc(others, func(other *override.Policy) bool { return equality.Semantic.DeepEqual(p, other) })
	})
}

// SameIn says whether two forms of an object give a cluster the same copy.
func SameIn(cluster *clusterv1alpha1.Cluster, kind model.Kind, a, b Object) bool {
	hashOf := func(o Object) (string, error) {
		object := o.Template.DeepCopy()
		_, err := override.Apply(object, policy.TemplateOf(object, kind), o.Overrides, cluster)
		return render.EditHash(object), err
	}
	before, errBefore := hashOf(a)
	after, errAfter := hashOf(b)
	return errBefore == nil && errAfter == nil && before == after
}

// LabelsRead returns the keys of the clusters' labels that an object's overrides go by.
func (o Object) LabelsRead() []string { return override.LabelsRead(o.Overrides) }
