package push

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// RestoreMember puts back all that a hub has lowered in a cluster. It is for one that has left while the hub could not
// reach it, and needs neither plans nor bindings.
func RestoreMember(ctx context.Context, connection *member.Connection, hub string) error {
	_, lists, err := discovery.ServerGroupsAndResourcesWithContext(ctx, connection.Typed.Discovery())
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) { // the hub cannot have written to an API that is down
		return err
	}
	var kinds []schema.GroupKind
	for _, list := range lists {
		for _, r := range list.APIResources {
			kind := model.Kind{
				GVK:      schema.FromAPIVersionAndKind(list.GroupVersion, r.Kind),
				Scalable: slices.ContainsFunc(list.APIResources, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/scale" }),
			}
			if delivery.CanBeLowered(kind) && !strings.Contains(r.Name, "/") && !slices.Contains(kinds, kind.GVK.GroupKind()) {
				kinds = append(kinds, kind.GVK.GroupKind())
			}
		}
	}
	var errs []error
	for _, kind := range kinds {
		if err := restoreKind(ctx, connection, hub, kind); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", kind, err))
		}
	}
	return errors.Join(errs...)
}

func restoreKind(ctx context.Context, connection *member.Connection, hub string, groupKind schema.GroupKind) error {
	kind, err := templates.Describe(ctx, connection.Typed.Discovery().RESTClient(), groupKind)
	if err != nil {
		return err
	}
	objects := connection.Dynamic.Resource(kind.Resource)
	list, err := objects.List(ctx, metav1.ListOptions{LabelSelector: workv1alpha2.ManagedLabel + "=true"})
	if err != nil {
		return err
	}
	var errs []error
	for i := range list.Items {
		live := &list.Items[i]
		if held := delivery.CopyOf(live, nil); !held.BelongsTo(hub) || !held.IsLowered() {
			continue
		}
		patch, err := restorePatch(live, kind.ReplicasPath)
		if err == nil {
			_, err = objects.Namespace(live.GetNamespace()).Patch(ctx, live.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: model.FieldManager})
		}
		errs = append(errs, client.IgnoreNotFound(err))
	}
	return errors.Join(errs...)
}
