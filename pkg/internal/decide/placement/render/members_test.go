package render

import (
	"bytes"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestAMembersNamespaceIsWhatRenderGives(t *testing.T) {
	var earlier *Manifest
	for _, metadata := range []string{
		"uid: one", "uid: one, labels: {team: a}", "uid: two, labels: {team: a}", "uid: two, annotations: {note: b}",
		`uid: two, labels: {tideway.io/membership: ""}, annotations: {a: '"tideway.io/membership":""'}`,
	} {
		source := Source{Template: build.Object("{apiVersion: v1, kind: Namespace, metadata: {name: shop, " + metadata + "}}"), Hub: "hub"}
		manifests, err := NewForMembers(source)
		if err != nil {
			t.Fatal(err)
		}
		for _, membership := range []types.UID{"first", "second", "first", "first"} {
			source.Annotations = map[string]string{MembershipAnnotation: string(membership)}
			want, _ := Render(source, Share{})
			got, err := manifests.For(membership, earlier)
			if err != nil || !got.Same(want) || !bytes.Equal(got.JSON(), want.JSON()) {
				t.Errorf("got %s, %v, want %s", got.JSON(), err, want.JSON())
			}
			earlier = got
		}
	}
}
