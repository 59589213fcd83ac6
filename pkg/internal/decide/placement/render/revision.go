package render

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/defaulted"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

// Essence returns a copy of a template with only what rendering reads, apart from its UID.
func Essence(template *unstructured.Unstructured) *unstructured.Unstructured {
	object := bare(template)
	defaulted.Of(template).PutOn(object)
	return object
}

// EditHash is equal for two templates that differ only in what a server or the hub has set. It must not be stored as it is,
// since the template may be a Secret.
func EditHash(template *unstructured.Unstructured) string {
	return ContentHash(withoutServersKeys(Essence(template))) + string(defaulted.Of(template).HubOnly)
}

// Sum is a hash from which only the hub can tell the text.
func (k HashKey) Sum(text string) string {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil)[:5])
}

// TakeHubKeys gives an earlier form of a template those labels and annotations of its present form which are no edit.
func TakeHubKeys(earlier, present *unstructured.Unstructured) {
	earlier.SetLabels(withKeysOf(earlier.GetLabels(), present.GetLabels(), []string{replicas.HeldLabel}, MarkLabels))
	earlier.SetAnnotations(withKeysOf(earlier.GetAnnotations(), present.GetAnnotations(), MarkAnnotations, hubAnnotations, mirror.HubAnnotations))
}

// withKeysOf returns earlier, with the values that present has for some keys and for all of Karmada's.
func withKeysOf(earlier, present map[string]string, keys ...[]string) map[string]string {
	hubKeys := slices.Concat(keys...)
	isHubs := func(key, _ string) bool { return strings.Contains(key, ".karmada.io") || slices.Contains(hubKeys, key) }
	maps.DeleteFunc(earlier, isHubs)
	maps.DeleteFunc(present, func(key, value string) bool { return !isHubs(key, value) })
	return without(merged(earlier, present))
}
