package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Verb is what a request or a change does.
type Verb string

// The verbs. A server-side apply is no Patch.
const (
	Get    Verb = "get"
	List   Verb = "list"
	Watch  Verb = "watch"
	Create Verb = "create"
	Update Verb = "update"
	Patch  Verb = "patch"
	Apply  Verb = "apply"
	Delete Verb = "delete"
)

// The errors of a request that has no answer. Client libraries repeat neither by themselves.
var (
	// ErrUnreachable is for a request that did not arrive.
	ErrUnreachable error = &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
	// ErrNoAnswer is for one that may have taken effect.
	ErrNoAnswer error = &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}
)

// Request describes one call of a Client.
type Request struct {
	Server, Client string
	Verb           Verb
	// Ref has no name for a list or a watch, and no kind if that is not served.
	model.Ref
	Subresource string
	// Path is set for discovery, the pod proxy and what Server.Handle serves.
	Path string
	// Patch is the body of a patch or an apply.
	Patch  []byte
	DryRun bool
}

// IsWrite is true if the request can change a stored object.
func (r Request) IsWrite() bool {
	return r.Path == "" && !r.DryRun && r.Verb != Get && r.Verb != List && r.Verb != Watch
}

// String describes it for a history.
func (r Request) String() string {
	object := slices.DeleteFunc([]string{r.GroupKind.Kind, r.Namespace, r.Name, r.Subresource}, func(part string) bool { return part == "" })
	return fmt.Sprintf("%s to %s: %s %s", r.Client, r.Server, r.Verb, cmp.Or(r.Path, strings.Join(object, "/")))
}

// Interceptor stands between a Client and its server. The request takes effect when it calls serve, which it does at most
// once, and the client gets the error that it returns. So it can refuse a request (return an error without serving), lose
// the answer (serve, then return ErrNoAnswer), and let other things happen before and after serving. It may return nil only
// if serve did.
type Interceptor func(request Request, serve func() error) error

// Client is one process's connection to a server. It offers the usual client interfaces, whose results are the caller's own.
type Client struct {
	server    *Server
	name      string
	intercept Interceptor
	typed     *clientset
}

// Connect returns a client, whose name is the Writer of its changes. Its field manager is Tideway's, unless a request names
// another. The interceptor may be nil.
func (s *Server) Connect(name string, intercept Interceptor) *Client {
	return &Client{server: s, name: name, intercept: intercept}
}

// Everyone stands for all clients in SetReachable.
const Everyone = "*"

// SetReachable says whether the clients of a name, present and future, reach the server. While they do not, their requests
// fail with ErrUnreachable, and their watches are broken. Everyone is a switch of its own, which overrules the others while
// it is off.
func (s *Server) SetReachable(client string, reachable bool) {
	s.unreachableFor[client] = !reachable
	for _, w := range slices.Clone(s.watchers) {
		if !s.Reachable(w.client) {
			w.Stop()
		}
	}
}

// Reachable says whether the clients of a name reach the server.
func (s *Server) Reachable(client string) bool {
	return !s.unreachableFor[client] && !s.unreachableFor[Everyone]
}

// send is the one way in for all requests. It ignores a context's deadline, which is set by the wall clock.
func (c *Client) send(ctx context.Context, request Request, serve func() error) error {
	if err := ctx.Err(); errors.Is(err, context.Canceled) {
		return err
	}
	request.Server, request.Client = c.server.name, c.name
	arrive := func() error {
		if !c.server.Reachable(c.name) {
			return ErrUnreachable
		}
		return serve()
	}
	if c.intercept == nil {
		return arrive()
	}
	return c.intercept(request, arrive)
}

// endpoint is a resource in one namespace, or in all. The client interfaces are built on it.
type endpoint struct {
	client    *Client
	resource  schema.GroupVersionResource
	namespace string
}

func errNoSuchResource() error { return genericError(http.StatusNotFound, "") }

func (k *kind) serves(subresource string) bool {
	return subresource == "" || subresource == statusSubresource && k.is(hasStatus) || subresource == scaleSubresource && k.scale != nil
}

// send finds the kind when the request arrives, since a CRD may go while it is in flight.
func (e endpoint) send(ctx context.Context, request Request, serve func(*kind) error) error {
	server := e.client.server
	request.Namespace = e.namespace
	if k := server.catalog.byResource[e.resource.GroupResource()]; k != nil {
		request.GroupKind = k.GroupKind
	}
	return e.client.send(ctx, request, func() error {
		k := server.catalog.byResource[e.resource.GroupResource()]
		if k == nil || !slices.Contains(k.versions, e.resource.Version) || !k.serves(request.Subresource) || e.namespace != "" && !k.is(namespaced) {
			return errNoSuchResource()
		}
		return serve(k)
	})
}

func (e endpoint) get(ctx context.Context, name, subresource string) (*Object, error) {
	if name == "" {
		return nil, errors.New("resource name may not be empty")
	}
	var found *Object
	err := e.send(ctx, Request{Verb: Get, Ref: model.Ref{Name: name}, Subresource: subresource}, func(k *kind) error {
		read := write{kind: k, namespace: e.namespace, name: name, subresource: subresource}
		found = e.client.server.Get(read.ref())
		if found == nil {
			return read.notFound()
		}
		found = read.answer(found)
		return nil
	})
	return found, err
}

// listing is the answer to a list.
type listing struct {
	kind    *kind
	objects []*Object
	version int64
}

func (l listing) meta() metav1.ListMeta {
	return metav1.ListMeta{ResourceVersion: formatVersion(l.version)}
}

func (e endpoint) list(ctx context.Context, options metav1.ListOptions) (listing, error) {
	var answer listing
	err := e.send(ctx, Request{Verb: List}, func(k *kind) error {
		selected, err := newSelector(k, e.namespace, options)
		if err != nil {
			return err
		}
		answer = listing{kind: k, version: e.client.server.version}
		for _, o := range e.client.server.List(k.GroupKind, e.namespace) {
			if selected.matches(o) {
				answer.objects = append(answer.objects, o)
			}
		}
		return nil
	})
	return answer, err
}

// writeOptions are what the options of all writes have in common.
type writeOptions struct {
	subresource, manager string
	dryRun               []string
}

func (e endpoint) write(ctx context.Context, request Request, options writeOptions, do func(write) (*Object, error)) (*Object, error) {
	request.Subresource, request.DryRun = options.subresource, len(options.dryRun) > 0
	if request.Verb != Apply {
		options.manager = cmp.Or(options.manager, model.FieldManager)
	}
	var written *Object
	err := e.send(ctx, request, func(k *kind) error {
		var err error
		written, err = do(write{
			kind: k, namespace: e.namespace, name: request.Name, subresource: options.subresource,
			verb: request.Verb, writer: e.client.name, manager: options.manager, dryRun: request.DryRun,
		})
		return err
	})
	return written, err
}

// put creates or updates.
func (e endpoint) put(ctx context.Context, verb Verb, content map[string]any, options writeOptions) (*Object, error) {
	request := Request{Verb: verb, Ref: model.Ref{Name: asString(lookUp(content, "metadata", "name"))}}
	return e.write(ctx, request, options, func(w write) (*Object, error) {
		if verb == Create {
			return e.client.server.create(w, content)
		}
		return e.client.server.update(w, content)
	})
}

func (e endpoint) patch(ctx context.Context, name string, patchType types.PatchType, body []byte, options metav1.PatchOptions, subresource string) (*Object, error) {
	request := Request{Verb: Patch, Ref: model.Ref{Name: name}, Patch: body}
	if patchType == types.ApplyPatchType {
		request.Verb = Apply
	}
	return e.write(ctx, request, writeOptions{subresource, options.FieldManager, options.DryRun}, func(w write) (*Object, error) {
		var patch any
		if err := json.Unmarshal(body, &patch); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		w.force = options.Force != nil && *options.Force
		return e.client.server.patch(w, patchType, patch)
	})
}

func (e endpoint) delete(ctx context.Context, name string, options metav1.DeleteOptions) (*Object, error) {
	return e.write(ctx, Request{Verb: Delete, Ref: model.Ref{Name: name}}, writeOptions{dryRun: options.DryRun}, func(w write) (*Object, error) {
		return e.client.server.delete(w, options)
	})
}

func (e endpoint) deleteCollection(ctx context.Context, options metav1.DeleteOptions, selection metav1.ListOptions) error {
	_, err := e.write(ctx, Request{Verb: Delete}, writeOptions{dryRun: options.DryRun}, func(w write) (*Object, error) {
		selected, err := newSelector(w.kind, e.namespace, selection)
		if err != nil {
			return nil, err
		}
		for _, o := range e.client.server.List(w.kind.GroupKind, e.namespace) {
			if !selected.matches(o) {
				continue
			}
			w.namespace, w.name = o.Namespace, o.Name
			if _, err := e.client.server.delete(w, options); err != nil {
				return nil, err
			}
		}
		return nil, nil
	})
	return err
}

// ListStored lists a whole resource without copying, for a cache that only reads. It also returns the list's version.
func (c *Client) ListStored(ctx context.Context, resource schema.GroupVersionResource) ([]*Object, int64, error) {
	answer, err := endpoint{client: c, resource: resource}.list(ctx, metav1.ListOptions{})
	return answer.objects, answer.version, err
}

// WatchStored goes with ListStored. Its events are read with NextStored.
func (c *Client) WatchStored(ctx context.Context, resource schema.GroupVersionResource, version string) (*Watcher, error) {
	return endpoint{client: c, resource: resource}.open(ctx, metav1.ListOptions{ResourceVersion: version}, nil)
}
