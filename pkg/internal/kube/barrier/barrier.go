// Package barrier waits until caches have caught up with their API server. It comes before a takeover and before every
// step that cannot be undone, so that the code which follows can read the cache like all other code.
package barrier

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
)

const (
	// listTimeout bounds the list that says how far the server has come.
	listTimeout = time.Minute
	// watchTimeout bounds the wait for one cache after that, so that a broken watch holds up no worker.
	watchTimeout = 5 * time.Second
)

var (
	// ErrBehind means that a watch has not caught up in time. It is worth a retry.
	ErrBehind = errors.New("the watch has yet to catch up with the API server")
	// ErrNoResource means that the server does not serve the resource, as when its CRD is gone.
	ErrNoResource = errors.New("the API server does not have this resource")
)

// Versions are resource versions by object.
type Versions map[cache.ObjectName]string

// Cache is the cache of one resource. It must have no selector.
type Cache interface {
	// Seen is the resource version that the watch has come to. It is empty until the cache has been filled.
	Seen() string
	// Versions are those of the cached objects in a scope.
	Versions(scope cache.ObjectName) Versions
}

// Target names a cache, or a part of one, to wait for.
type Target struct {
	// Name is the kind, for errors.
	Name   string
	Server metadata.Getter
	Cache  Cache
	// Scope is one object. Without a name it is all in the namespace, and without that too, all.
	Scope cache.ObjectName
}

// Waiter is the part of a process.Runtime that waits.
type Waiter interface {
	Await(ctx context.Context, timeout time.Duration, holds func() bool) error
}

// Wait returns nil once each cache has all that the server had when Wait was called. It costs one list of metadata for each.
// Its error is never a NotFound or a Conflict, which a caller might take for a statement about an object.
func Wait(ctx context.Context, waiter Waiter, targets ...Target) error {
	for _, target := range targets {
		if err := target.wait(ctx, waiter); err != nil {
			return fmt.Errorf("catching up with %s: %w", target.Name, err)
		}
	}
	return nil
}

func (t Target) wait(ctx context.Context, waiter Waiter) error {
	listVersion, listed, err := t.list(ctx)
	if err != nil {
		return err
	}
	err = waiter.Await(ctx, watchTimeout, func() bool { return t.reached(listVersion, listed) })
	if err != nil {
		return ErrBehind
	}
	return nil
}

// list returns the server's present resource version, and those of the objects in the scope.
func (t Target) list(ctx context.Context) (string, Versions, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var options metav1.ListOptions
	if t.Scope.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, t.Scope.Name).String()
	}
	list, err := t.Server.Namespace(t.Scope.Namespace).List(ctx, options)
	if apierrors.IsNotFound(err) {
		return "", nil, ErrNoResource
	}
	if isTransient(err) {
		return "", nil, fmt.Errorf("%w: %s", ErrUnanswered, err.Error())
	}
	if err != nil {
		return "", nil, errors.New(err.Error()) // not wrapped, as Wait promises
	}
	listed := make(Versions, len(list.Items))
	for i := range list.Items {
		listed[cache.MetaObjectToName(&list.Items[i])] = list.Items[i].ResourceVersion
	}
	return list.ResourceVersion, listed, nil
}

// reached says whether the cache is at least as current as a list. A watch hears nothing of the time in which its objects
// did not change, so the objects are compared too. Versions that cannot be compared, as of some aggregated APIs, pass.
func (t Target) reached(listVersion string, listed Versions) bool {
	seen := t.Cache.Seen()
	if seen == "" {
		return false
	}
	if !newer(listVersion, seen) {
		return true
	}
	cached := t.Cache.Versions(t.Scope)
	for name, version := range listed {
		if have, found := cached[name]; !found || newer(version, have) {
			return false
		}
	}
	for name, version := range cached {
		// An object that is not listed was either deleted before the list, or created after it.
		if _, found := listed[name]; !found && !newer(version, listVersion) {
			return false
		}
	}
	return true
}

func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}

// ErrUnanswered means that the API server has failed for the moment, which says nothing of what it holds.
var ErrUnanswered = errors.New("the API server did not answer")

func isTransient(err error) bool {
	_, unanswered := errors.AsType[net.Error](err)
	return unanswered || apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err) ||
		apierrors.IsTooManyRequests(err) || apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err)
}
