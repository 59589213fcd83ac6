package override

import (
	"regexp"
	"strings"
	"testing"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

var wellFormed = regexp.MustCompile(`^([\w.-]+(:\d+)?/)?[a-z0-9]+([/_.-][a-z0-9]+)*(:\w[\w.-]*)?(@sha256:[0-9a-f]+)?$`)

func FuzzChangeImage(f *testing.F) {
	for _, name := range []string{"nginx", "team/app:1.2", "localhost/app", "example.com:5000/a/b:v1@sha256:abc", "@", ":/:"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		change := func(name string, component policyv1alpha1.ImageComponent, operator policyv1alpha1.Operator, value string) string {
			return changeImage(name, policyv1alpha1.ImageOverrider{Component: component, Operator: operator, Value: value})
		}
		same := change(name, policyv1alpha1.ComponentRepository, policyv1alpha1.OperatorAdd, "")
		moved := change(name, policyv1alpha1.ComponentRegistry, policyv1alpha1.OperatorReplace, "mirror.example")
		tagged := change(name, policyv1alpha1.ComponentTag, policyv1alpha1.OperatorReplace, "v2")
		switch {
		case !wellFormed.MatchString(name):
		case same != name:
			t.Fatalf("adding nothing gives %q", same)
		case !strings.HasPrefix(moved, "mirror.example/") || !strings.HasSuffix(name, strings.TrimPrefix(moved, "mirror.example/")):
			t.Fatalf("another registry gives %q", moved)
		case !strings.HasSuffix(tagged, ":v2") || !strings.HasPrefix(name, strings.TrimSuffix(tagged, ":v2")):
			t.Fatalf("another tag gives %q", tagged)
		}
	})
}
