package render

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// HashKey is a hub's secret key. More people may read a binding than its Secret, and with a plain hash of the Secret's
// content they could test guesses.
type HashKey []byte

// IsSecret says whether a template's ContentHash must not be stored on another object.
func IsSecret(template *unstructured.Unstructured) bool {
	return template.GroupVersionKind().GroupKind() == schema.GroupKind{Kind: "Secret"}
}

// Rekey is for a binding that is not to take up edits. It replaces the plain hash that format 1 has for a Secret with a
// fingerprint that shows an edit if, and only if, that did.
func (k HashKey) Rekey(template *unstructured.Unstructured, earlier string) string {
	if !IsSecret(template) || earlier == "" || strings.Contains(earlier, ".") {
		return earlier
	}
	fingerprint, edited := k.Fingerprint(template, earlier)
	if edited {
		return k.id() + ".edited"
	}
	return fingerprint
}

func (k HashKey) id() string { return digest(k)[:8] }

// Fingerprint returns what a binding stores of a template's content, and whether that has been edited since an earlier
// fingerprint was. For a Secret, it is the key's ID and a keyed hash. One that cannot be compared shows no edit.
func (k HashKey) Fingerprint(template *unstructured.Unstructured, earlier string) (fingerprint string, edited bool) {
	plain := ContentHash(template)
	if !IsSecret(template) {
		return plain, plain != earlier
	}
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(string(template.GetUID()) + " " + plain))
	fingerprint = k.id() + "." + hex.EncodeToString(mac.Sum(nil)[:10])

	earlierID, _, keyed := strings.Cut(earlier, ".")
	if !keyed {
		return fingerprint, earlier != "" && earlier != plain // format 1 has the plain hash
	}
	return fingerprint, earlierID == k.id() && earlier != fingerprint
}
