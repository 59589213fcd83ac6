package manifests

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

// knownKinds has the newest version of each kind that can be listed.
var knownKinds = sync.OnceValue(func() map[schema.GroupKind]string {
	known := scheme.New()
	kinds := map[schema.GroupKind]string{}
	for kind := range known.AllKnownTypes() {
		isListed := known.Recognizes(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if isListed && kind.Group != "extensions" && version.CompareKubeAwareVersionStrings(kind.Version, kinds[kind.GroupKind()]) > 0 {
			kinds[kind.GroupKind()] = scheme.Public(kind).Version
		}
	}
	return kinds
})

// checkSpelling refuses a kind that is nearly one of Kubernetes' or Tideway's. With no API server to ask, it would
// pass for a custom kind, and be ignored.
func checkSpelling(written schema.GroupVersionKind) error {
	known := knownKinds()
	if _, found := known[written.GroupKind()]; found {
		return nil
	}
	const mostTypos = 2
	var nearest schema.GroupKind
	fewest := mostTypos + 1
	for _, kind := range slices.SortedFunc(maps.Keys(known), func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) }) {
		typos := distance(written.Kind, kind.Kind)
		switch {
		case typos >= fewest:
			continue
		case written.Group == kind.Group:
		case !strings.Contains(written.Group, "."):
			// The group of a custom kind has a dot.
		case strings.HasSuffix(kind.Group, "k8s.io") || !strings.Contains(kind.Group, "."):
			continue // x-k8s.io has kinds of the same names
		case distance(written.Group, kind.Group) > mostTypos:
			continue
		}
		nearest, fewest = kind, typos
	}
	if nearest.Empty() {
		return nil
	}
	return fmt.Errorf("write apiVersion: %s and kind: %s", nearest.WithVersion(known[nearest]).GroupVersion(), nearest.Kind)
}

// distance counts the letters to add, remove, replace or swap to turn one word into another, whatever their case or width.
func distance(written, known string) int {
	from, to := []rune(strings.ToLower(norm.NFKC.String(written))), []rune(strings.ToLower(known))
	var earlier []int
	previous := make([]int, len(to)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range from {
		current := []int{i + 1}
		for j := range to {
			replace := previous[j]
			if from[i] != to[j] {
				replace++
			}
			if i > 0 && j > 0 && from[i] == to[j-1] && from[i-1] == to[j] {
				replace = min(replace, earlier[j-1]+1)
			}
			current = append(current, min(replace, previous[j+1]+1, current[j]+1))
		}
		earlier, previous = previous, current
	}
	return previous[len(to)]
}
