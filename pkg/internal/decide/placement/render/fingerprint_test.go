package render

import (
	"strings"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestASecretsFingerprintNeedsTheKey(t *testing.T) {
	secret := build.Object("{apiVersion: v1, kind: Secret, metadata: {name: db, uid: one}, data: {password: YQ==}}")
	edited := build.Object("{apiVersion: v1, kind: Secret, metadata: {name: db, uid: one}, data: {password: Yg==}}")
	twin := secret.DeepCopy()
	twin.SetUID("two")
	key := HashKey("key")
	stored, _ := key.Fingerprint(secret, "")
	underAnotherKey, _ := HashKey("lost").Fingerprint(secret, "")
	ofTwin, _ := key.Fingerprint(twin, "")
	if _, hash, _ := strings.Cut(stored, "."); hash == ContentHash(secret) || strings.HasSuffix(underAnotherKey, hash) || stored == ofTwin {
		t.Errorf("%s follows from the content alone", stored)
	}

	if got := key.Rekey(secret, ContentHash(secret)); got != stored {
		t.Errorf("the plain hash of a frozen binding became %s", got)
	}
	if _, seen := key.Fingerprint(edited, key.Rekey(edited, ContentHash(secret))); !seen {
		t.Error("an edit that a frozen binding had yet to take up is forgotten")
	}

	for name, c := range map[string]struct {
		earlier   string
		showsEdit bool
	}{
		"under this key":    {stored, true},
		"in format 1":       {ContentHash(secret), true},
		"under a lost key":  {underAnotherKey, false},
		"after a migration": {"", false},
	} {
		if got, seen := key.Fingerprint(secret, c.earlier); seen || got != stored {
			t.Errorf("%s: the same content gives %s, and edited is %t", name, got, seen)
		}
		if _, seen := key.Fingerprint(edited, c.earlier); seen != c.showsEdit {
			t.Errorf("%s: after an edit, edited is %t", name, seen)
		}
	}
}
