package apiserver

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// API is one version of a kind that a server serves.
type API struct {
	GroupVersion, Kind, Resource string
	Namespaced                   bool
}

// APIs returns what discovery lists, sorted by group version and resource.
func (s *Server) APIs() []API {
	var apis []API
	for _, k := range s.catalog.kinds {
		for _, version := range k.versions {
			groupVersion := schema.GroupVersion{Group: k.Group, Version: version}
			apis = append(apis, API{GroupVersion: groupVersion.String(), Kind: k.Kind, Resource: k.plural, Namespaced: k.is(namespaced)})
		}
	}
	slices.SortStableFunc(apis, func(a, b API) int { return cmp.Compare(a.GroupVersion, b.GroupVersion) })
	return apis
}
