package setup

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	operatorv1alpha1 "github.com/tideway-io/tideway/apis/operator/v1alpha1"
	"github.com/tideway-io/tideway/operator/internal/controlplane"
	"github.com/tideway-io/tideway/operator/internal/render"
)

// Removal asks for a hub to be removed.
type Removal struct {
	Namespace, Name string
	// PurgeData deletes etcd's volume claims and the keys too, as the deletion policy Delete does.
	PurgeData bool
	// PurgeNamespace deletes the namespace, if Install made it, with all that is in it. It needs the data to go as well.
	PurgeNamespace bool
}

// RemovalPlan is what a removal would do. Objects are named as "Secret tideway-keys".
type RemovalPlan struct {
	Deleted, Kept []string
	// DestroysData says that it cannot be undone.
	DestroysData bool

	client       client.Client
	controlPlane *operatorv1alpha1.ControlPlane
	objects      []*metav1.PartialObjectMetadata
}

// PlanRemoval changes nothing. It also finds what an earlier removal kept, or was interrupted in deleting.
func PlanRemoval(ctx context.Context, host *rest.Config, request Removal) (*RemovalPlan, error) {
	c, err := connect(ctx, host)
	if err != nil {
		return nil, err
	}
	var all operatorv1alpha1.ControlPlaneList
	if err := c.List(ctx, &all, client.InNamespace(request.Namespace)); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("reading the ControlPlanes: %w", err)
	}
	inventory, err := controlplane.Survey(ctx, c, named(request.Namespace, request.Name))
	if err != nil {
		return nil, err
	}
	plan, purge := &RemovalPlan{client: c, objects: inventory.Replaceable}, request.PurgeData
	if i := slices.IndexFunc(all.Items, func(item operatorv1alpha1.ControlPlane) bool { return item.Name == request.Name }); i >= 0 {
		plan.controlPlane, plan.Deleted = &all.Items[i], []string{operatorv1alpha1.ControlPlaneKind + " " + request.Name}
		purge = purge || plan.controlPlane.Spec.DeletionPolicy == operatorv1alpha1.DeleteData
	}
	if purge {
		plan.objects, plan.DestroysData = append(plan.objects, inventory.Data...), len(inventory.Data) > 0
	} else {
		plan.Kept = describe(inventory.Data)
	}
	if request.PurgeNamespace {
		if err := plan.addNamespace(ctx, request, all.Items); err != nil {
			return nil, err
		}
	}
	plan.Deleted = append(plan.Deleted, describe(plan.objects)...)
	return plan, nil
}

func (p *RemovalPlan) addNamespace(ctx context.Context, request Removal, neighbours []operatorv1alpha1.ControlPlane) error {
	namespace := &metav1.PartialObjectMetadata{}
	kind := corev1.SchemeGroupVersion.WithKind("Namespace")
	namespace.SetGroupVersionKind(kind)
	if err := p.client.Get(ctx, client.ObjectKey{Name: request.Namespace}, namespace); err != nil {
		return client.IgnoreNotFound(err)
	}
	if namespace.Labels[render.ManagedByLabel] != render.Manager {
		return fmt.Errorf("tidectl init did not create the namespace %s; leave out --purge-namespace, and delete it yourself if you mean to", request.Namespace)
	}
	if len(p.Kept) > 0 {
		return fmt.Errorf("the hub's data would go with the namespace %s; add --purge-data if you mean that", request.Namespace)
	}
	var secrets corev1.SecretList
	if err := p.client.List(ctx, &secrets, client.InNamespace(request.Namespace),
		client.MatchingLabels{render.ManagedByLabel: render.Manager, render.ComponentLabel: string(render.Keys)}); err != nil {
		return fmt.Errorf("looking for other hubs: %w", err)
	}
	var hubs []string
	for _, neighbour := range neighbours {
		hubs = append(hubs, neighbour.Name)
	}
	for _, keys := range secrets.Items {
		hubs = append(hubs, keys.Labels[render.InstanceLabel])
	}
	if i := slices.IndexFunc(hubs, func(name string) bool { return name != request.Name }); i >= 0 {
		return fmt.Errorf("the namespace %s also holds the hub %s, or its kept data; leave out --purge-namespace", request.Namespace, hubs[i])
	}
	namespace.SetGroupVersionKind(kind)
	p.objects, p.DestroysData = append(p.objects, namespace), true
	return nil
}

func describe(objects []*metav1.PartialObjectMetadata) []string {
	var names []string
	for _, object := range objects {
		names = append(names, object.Kind+" "+object.Name)
	}
	return names
}

// Execute carries the plan out. It does not wait for the pods to end.
func (p *RemovalPlan) Execute(ctx context.Context) error {
	if p.controlPlane == nil {
		return controlplane.Delete(ctx, p.client, p.objects)
	}
	// This goes first, or an operator would put the rest back.
	if err := p.client.Delete(ctx, p.controlPlane, client.Preconditions{UID: &p.controlPlane.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the ControlPlane: %w", err)
	}
	if err := controlplane.Delete(ctx, p.client, p.objects); err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live := &operatorv1alpha1.ControlPlane{}
		if err := p.client.Get(ctx, client.ObjectKeyFromObject(p.controlPlane), live); err != nil || live.UID != p.controlPlane.UID {
			return client.IgnoreNotFound(err)
		}
		return controlplane.Release(ctx, p.client, live)
	})
}
