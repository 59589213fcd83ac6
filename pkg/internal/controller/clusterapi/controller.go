// Package clusterapi joins the clusters that Cluster API manages, keeps their labels in line, and unjoins them when they
// are deleted. It writes nothing but Events to the management cluster.
package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/setup/join"
)

// secretEvery is how often a missing kubeconfig is looked for. A watch would need the right to read every Secret.
const secretEvery = 3 * time.Second

var memberKind = clusterv1alpha1.GroupVersion.WithKind("Cluster")

// Options connects the controller to the hub and to the management cluster.
type Options struct {
	Management *rest.Config
	// Live bypasses the hub's cache.
	Live   client.Client
	Events *events.Recorder
}

type reconciler struct {
	Options
	hub        *rest.Config
	cache      client.Reader
	management management
	// managementEvents are Events in the management cluster.
	managementEvents *events.Recorder
	queue            *queue.Queue[types.NamespacedName]
	// joining holds the names of the joins that are under way.
	joining sync.Map
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr *process.Real, options Options) error {
	m, err := newManagement(options.Management)
	if err != nil {
		return fmt.Errorf("the management cluster's kubeconfig is unusable: %w", err)
	}
	r := &reconciler{
		Options: options, hub: mgr.GetConfig(), cache: mgr.GetCache(), management: m,
		managementEvents: events.NewRecorder(ctx, mgr, m.core), queue: queue.New[types.NamespacedName](ctx, mgr, "cluster-api"),
	}
	return errors.Join(
		// At the start this names every member that was joined here, which finds the deletions that were missed.
		queue.Watch(ctx, mgr, &clusterv1alpha1.Cluster{}, r.onMember),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			m.watch(ctx, func(key types.NamespacedName) { r.queue.Push(queue.News, key) })
			return nil
		})),
		r.queue.Serve(mgr, 4, r.reconcile),
	)
}

func (r *reconciler) onMember(change queue.Change[*clusterv1alpha1.Cluster]) {
	from, ours := originOf(change.Object)
	if ours && (change.Edited() || !maps.Equal(change.Old.Labels, change.New.Labels) || !slices.Equal(change.Old.Status.Conditions, change.New.Status.Conditions)) {
		r.queue.Push(change.Priority, from.key())
	}
}

func (r *reconciler) reconcile(ctx context.Context, key types.NamespacedName) error {
	// The member is read first, so that it is never newer than the answer that it is compared with.
	member, _, err := find(ctx, r.cache, key)
	if err != nil {
		return err
	}
	seen, err := r.management.observe(ctx, key)
	if err != nil {
		return err
	}
	switch decide(seen, member) {
	case stepJoin:
		err = r.join(ctx, key, seen, member)
		if err != nil && ctx.Err() == nil {
			r.managementEvents.Warning("JoinFailed", "Tideway cannot join this cluster: "+err.Error(), model.About(capi.GroupVersion.WithKind(capi.ClusterKind), seen.cluster))
		}
	case stepUpdate:
		before := member.DeepCopy()
		seen.setLabelsAndOrigin(member)
		if !maps.Equal(before.Labels, member.Labels) || !maps.Equal(before.Annotations, member.Annotations) {
			err = client.IgnoreNotFound(r.Live.Patch(ctx, member, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
		}
	case stepUnjoin:
		// The version too, since the cache may not show yet that the cluster was paused, or taken out of our care.
		if err = r.Live.Delete(ctx, member, client.Preconditions{UID: &member.UID, ResourceVersion: &member.ResourceVersion}); err == nil {
			ctrl.LoggerFrom(ctx).Info("Unjoining a cluster that was deleted", "cluster", member.Name)
			r.Events.Normal("Unjoined", "Cluster API's cluster "+key.String()+" was deleted", model.About(memberKind, member))
		}
		err = client.IgnoreNotFound(err)
	case stepKeep:
		r.Events.Warning("ClusterAPIObjectMissing", "Cluster API's cluster "+key.String()+" seems to have moved to another management cluster, "+
			"so the member stays; point --cluster-api-kubeconfig there, or run tidectl unjoin", model.About(memberKind, member))
	case stepNone:
	}
	return err
}

// find returns the member that was joined for a cluster, or nil, and the names of all members.
func find(ctx context.Context, hub client.Reader, key types.NamespacedName) (member *clusterv1alpha1.Cluster, names []string, err error) {
	var list clusterv1alpha1.ClusterList
	if err := hub.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, nil, fmt.Errorf("listing the hub's clusters: %w", err)
	}
	for i := range list.Items {
		if from, ours := originOf(&list.Items[i]); ours && from.key() == key {
			member = list.Items[i].DeepCopy()
		}
		names = append(names, list.Items[i].Name)
	}
	return member, names, nil
}

// join joins a member again under its name, or without one a new cluster under the best name that is free.
func (r *reconciler) join(ctx context.Context, key types.NamespacedName, seen observation, member *clusterv1alpha1.Cluster) error {
	access, err := r.management.access(ctx, key)
	if access == nil || err != nil {
		if err == nil {
			r.queue.Wake(queue.News, secretEvery, key)
		}
		return err
	}
	request := join.Request{Hub: r.hub, Member: access, TokenLifetime: join.DefaultTokenLifetime, Amend: seen.setLabelsAndOrigin}
	if member != nil {
		request.Name = member.Name
		return r.joinAndRecord(ctx, request, seen)
	}
	for _, request.Name = range namesFor(key) {
		// A name is reserved before it is looked up, so that no two joins find it free.
		if _, busy := r.joining.LoadOrStore(request.Name, nil); busy {
			r.queue.Wake(queue.News, time.Second, key)
			return nil
		}
		defer r.joining.Delete(request.Name)
		if joined, taken, err := find(ctx, r.Live, key); joined != nil || err != nil {
			return err // if it has joined, the cache is behind, and its event will follow
		} else if !slices.Contains(taken, request.Name) {
			return r.joinAndRecord(ctx, request, seen)
		}
	}
	return fmt.Errorf("the names %v all belong to other members", namesFor(key))
}

func (r *reconciler) joinAndRecord(ctx context.Context, request join.Request, seen observation) error {
	if err := join.Join(ctx, request); err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Joined a cluster", "cluster", request.Name)
	r.managementEvents.Normal("Joined", "it is the member "+request.Name+" of a Tideway hub", model.About(capi.GroupVersion.WithKind(capi.ClusterKind), seen.cluster))
	return nil
}
