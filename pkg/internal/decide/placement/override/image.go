package override

import (
	"cmp"
	"regexp"
	"strings"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

var (
	validTag    = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
	validDigest = regexp.MustCompile(`^[a-z0-9]+([+._-][a-z0-9]+)*:[0-9a-fA-F]{32,}$`)
)

// changeImage implies no registry, library or tag.
func changeImage(name string, o policyv1alpha1.ImageOverrider) string {
	var registry, tag string
	repository, digest, _ := strings.Cut(name, "@")
	if first, rest, nested := strings.Cut(repository, "/"); nested && (strings.ContainsAny(first, ".:") || first == "localhost") {
		registry, repository = first, rest
	}
	repository, tag, _ = strings.Cut(repository, ":")

	change := func(text string) string {
		return map[policyv1alpha1.Operator]string{policyv1alpha1.OperatorAdd: text + o.Value, policyv1alpha1.OperatorReplace: o.Value}[o.Operator]
	}
	switch next := change(cmp.Or(tag, digest)); {
	case o.Component == policyv1alpha1.ComponentRegistry:
		registry = change(registry)
	case o.Component == policyv1alpha1.ComponentRepository:
		repository = change(repository)
	case o.Operator == policyv1alpha1.OperatorRemove || validTag.MatchString(next):
		tag, digest = next, "" // a digest would pin the old image
	case validDigest.MatchString(next):
		tag, digest = "", next
	}
	join := func(a, separator, b string) string {
		if a == "" || b == "" {
			return a + b
		}
		return a + separator + b
	}
	return join(join(join(registry, "/", repository), ":", tag), "@", digest)
}
