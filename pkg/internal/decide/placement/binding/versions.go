package binding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

// A member gets the first of the hub's versions of a kind that it serves. The hub's API server does the converting.

// hasOneVersion is true for most built-in kinds, which then cost no look at each cluster.
func hasOneVersion(s *Snapshot) bool { return len(s.Kind.Versions) == 1 && !s.Kind.Custom }

// otherVersion is the version to write in a cluster, or nothing if that is the hub's preferred one.
func (s *Snapshot) otherVersion(cluster string) string {
	if len(s.Kind.Versions) < 2 || s.Fleet.Cluster(cluster) == nil {
		return ""
	}
	served := placement.ServedVersions(s.Fleet.Cluster(cluster), s.Ref.GroupKind)
	if i := slices.IndexFunc(s.Kind.Versions, func(version string) bool { return slices.Contains(served, version) }); i > 0 {
		return s.Kind.Versions[i]
	}
	return ""
}

// convertedFor is the template in a cluster's version. It is nil if the template will do, or has yet to be converted.
func (s *Snapshot) convertedFor(cluster string) *unstructured.Unstructured {
	converted := s.Answers.Converted[s.otherVersion(cluster)]
	if converted == nil || converted.GetResourceVersion() != s.Template.GetResourceVersion() {
		return nil
	}
	return converted
}

// missingVersions are those that some clusters need, and that the template has yet to be converted to.
func missingVersions(s *Snapshot, clusters []string) (versions []string) {
	for _, cluster := range clusters {
		version := s.otherVersion(cluster)
		if version != "" && s.convertedFor(cluster) == nil && !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	return versions
}

// checkCount refuses a version that keeps the count in another field, where each member would run all the replicas.
func checkCount(s *Snapshot, converted *unstructured.Unstructured) error {
	path := s.Kind.ReplicasPath
	if path == nil || converted == s.Template || ptr.Equal(render.Totals(converted, path).Replicas, render.Totals(s.Template, path).Replicas) {
		return nil
	}
	return fmt.Errorf("the member serves only %s, which has no count at %s; have it serve %s",
		converted.GetAPIVersion(), strings.Join(path, "."), s.Template.GetAPIVersion())
}

// chooseVersions gives each target of a plan, which may be nil, a version that its member serves. A copy that is only watched
// or removed can do with any, also with one that the hub does not have.
func chooseVersions(s *Snapshot, plan *delivery.Plan) {
	if plan == nil || hasOneVersion(s) {
		return
	}
	for name, target := range plan.Targets {
		cluster := s.Fleet.Cluster(name)
		if cluster == nil {
			continue
		}
		served := placement.ServedVersions(cluster, s.Ref.GroupKind)
		version := plan.GVK.Version
		switch {
		case target.Manifest != nil:
			version = cmp.Or(s.otherVersion(name), s.Kind.GVK.Version)
		case len(served) > 0 && !slices.Contains(served, version):
			version = cmp.Or(s.otherVersion(name), served[0])
		}
		if version != plan.GVK.Version {
			target.Version = version
			plan.Targets[name] = target
		}
	}
}
