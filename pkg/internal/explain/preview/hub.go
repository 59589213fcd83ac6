package preview

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// objects are by namespace and name.
type objects = map[model.Ref]*unstructured.Unstructured

// hub reads each thing once, so that both stages have the same hub.
type hub struct {
	// unserved has the answers for the kinds that the hub lacks.
	unserved map[schema.GroupKind]error

	dynamic   dynamic.Interface
	discovery rest.Interface
	kinds     map[schema.GroupKind]model.Kind
	// read holds nil for an object that is not there. listed has a Ref without a name for each list that was read.
	read   objects
	listed map[model.Ref]objects
	// unread are the objects and lists that the user may not read, and that the plan goes on without.
	unread sets.Set[model.Ref]
}

func connect(config *rest.Config) (*hub, error) {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	if _, err := server.ServerVersion(); err != nil {
		return nil, fmt.Errorf("cannot reach the hub; check the kubeconfig: %w", err)
	}
	h := &hub{discovery: server.RESTClient(), kinds: map[schema.GroupKind]model.Kind{}, read: objects{}, listed: map[model.Ref]objects{}, unread: sets.New[model.Ref]()}
	h.unserved = map[schema.GroupKind]error{}
	h.dynamic, err = dynamic.NewForConfig(config)
	return h, err
}

func (h *hub) Kind(ctx context.Context, groupKind schema.GroupKind) (model.Kind, error) {
	if kind, known := h.kinds[groupKind]; known {
		return kind, nil
	}
	if err := h.unserved[groupKind]; err != nil {
		return model.Kind{}, err
	}
	kind, err := templates.Describe(ctx, h.discovery, groupKind)
	switch {
	case err == nil:
		h.kinds[groupKind] = kind
	case isNotServed(err):
		h.unserved[groupKind] = err
	}
	return kind, err
}

func (h *hub) Client(ctx context.Context, ref model.Ref) (dynamic.ResourceInterface, error) {
	kind, err := h.Kind(ctx, ref.GroupKind)
	return h.dynamic.Resource(kind.Resource).Namespace(ref.Namespace), err
}

func (h *hub) get(ctx context.Context, ref model.Ref) (*unstructured.Unstructured, error) {
	if object, known := h.read[ref]; known {
		return object, nil
	}
	if h.listed[model.Ref{GroupKind: ref.GroupKind, Namespace: ref.Namespace}] != nil || h.listed[model.Ref{GroupKind: ref.GroupKind}] != nil {
		return nil, nil
	}
	client, err := h.Client(ctx, ref)
	if err != nil {
		return nil, err
	}
	object, err := client.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	} else if err != nil {
		object = nil
	}
	h.read[ref] = templates.Trim(h.kinds[ref.GroupKind], object)
	return object, nil
}

// list has no objects of a kind that is unread.
func (h *hub) list(ctx context.Context, kind schema.GroupKind, namespace string) (objects, error) {
	key := model.Ref{GroupKind: kind, Namespace: namespace}
	if found := h.listed[key]; found != nil {
		return found, nil
	}
	if h.unread.Has(key) {
		return objects{}, nil
	}
	client, err := h.Client(ctx, key)
	if err != nil {
		return nil, err
	}
	found := objects{}
	for options := (metav1.ListOptions{Limit: 500}); ; {
		page, err := client.List(ctx, options)
		if err != nil {
			return objects{}, h.excuse(key, err)
		}
		for i := range page.Items {
			ref := model.RefOf(&page.Items[i])
			if h.read[ref] == nil {
				h.read[ref] = templates.Trim(h.kinds[kind], &page.Items[i])
			}
			found[ref] = h.read[ref]
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			h.listed[key] = found
			return found, nil
		}
	}
}
