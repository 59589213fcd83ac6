package install

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const replicaTemplateFile = "crds/rollout-operator.*"

// ReplicaTemplates installs or upgrades the ReplicaTemplate CRD in a standalone cluster. Unless it is to take over, it leaves
// one that somebody else installed as it is, and says so.
func ReplicaTemplates(ctx context.Context, c client.Client, takeOver bool) (left bool, err error) {
	files := []string{replicaTemplateFile}
	crds, err := load(files)
	if err != nil {
		return false, err
	}
	ours, live := crds[0], &unstructured.Unstructured{}
	live.SetGroupVersionKind(ours.GroupVersionKind())
	err = c.Get(ctx, client.ObjectKeyFromObject(ours), live)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading CustomResourceDefinition %s: %w", ours.GetName(), err)
	}
	// Our own manifest may have been applied by hand.
	if err == nil && !takeOver && !Installed(live) && description(live) != description(ours) {
		return true, nil
	}
	return false, install(ctx, c, files, nil)
}
