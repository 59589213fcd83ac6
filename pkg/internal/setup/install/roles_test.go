package install

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestARoleThatIsForbiddenIsLeftOut(t *testing.T) {
	server := &emptyServer{forbidden: "tideway:scaling-view"}
	if err := installRoles(t.Context(), server, "rbac/scaling.yaml"); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"tideway:scaling-edit"}, server.applied); diff != "" {
		t.Errorf("applied (-want +got):\n%s", diff)
	}
}
