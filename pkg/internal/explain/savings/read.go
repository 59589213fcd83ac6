package savings

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
)

const pageSize = 500

// Recorded is what was read.
type Recorded struct {
	// Namespace is empty for all.
	Namespace string
	Workloads []Record
	// Notes say what is missing.
	Notes []string
}

// Record is one workload's savings.
type Record struct {
	Kind, Namespace, Name string
	history.Savings
}

// holder is a kind whose objects may have savings.
type holder struct {
	kind     string
	resource schema.GroupVersionResource
}

var bindings = holder{"ResourceBinding", workv1alpha2.GroupVersion.WithResource("resourcebindings")}

// Read takes an empty namespace for all. It lists the metadata of the bindings. If there are none, as in a standalone cluster,
// it lists that of every kind that has a count.
func Read(ctx context.Context, config *rest.Config, namespace string) (Recorded, error) {
	config = lookup.Interactive(config)
	r := Recorded{Namespace: namespace}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return r, err
	}
	if _, err := server.ServerResourcesForGroupVersion(scalingv1alpha1.GroupVersion.String()); apierrors.IsNotFound(err) {
		return r, errors.New("this API server does not have Tideway's kinds; check the kubeconfig, or run tideway hub or tideway standalone against it")
	} else if err != nil {
		return r, fmt.Errorf("cannot reach the API server; check the kubeconfig: %w", err)
	}
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return r, err
	}

	// Discovery is asked first, because RBAC refuses a list whether or not the kind exists.
	listed := 0
	_, err = server.ServerResourcesForGroupVersion(bindings.resource.GroupVersion().String())
	if err == nil {
		listed, err = r.list(ctx, client, bindings)
	}
	if listed == 0 && (err == nil || apierrors.IsNotFound(err)) {
		err = r.listWorkloads(ctx, client, server)
	}
	if apierrors.IsForbidden(err) {
		return r, fmt.Errorf("%w; name a namespace that you may view with -n", err)
	} else if err != nil {
		return r, err
	}
	return r, r.checkNamespace(ctx, client)
}

// listWorkloads makes do with the kinds that the user may list, if there are any.
func (r *Recorded) listWorkloads(ctx context.Context, client metadata.Interface, server discovery.DiscoveryInterface) error {
	_, lists, err := server.ServerGroupsAndResources()
	if discovery.IsGroupDiscoveryFailedError(err) {
		r.Notes = append(r.Notes, fmt.Sprintf("Some kinds may be missing: %v.", err))
	} else if err != nil {
		return fmt.Errorf("finding the kinds that have a count: %w", err)
	}
	var refusals []error
	kinds := scalableKinds(lists)
	for _, kind := range kinds {
		if _, err := r.list(ctx, client, kind); apierrors.IsForbidden(err) {
			refusals = append(refusals, err)
			r.Notes = append(r.Notes, fmt.Sprintf("You may not list %s, so any savings of those are missing.", kind.resource.GroupResource()))
		} else if err != nil {
			return err
		}
	}
	if len(refusals) > 0 && len(refusals) == len(kinds) {
		return refusals[0]
	}
	return nil
}

// scalableKinds has each kind in one version.
func scalableKinds(lists []*metav1.APIResourceList) (holders []holder) {
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion) // the server has served it
		for _, resource := range list.APIResources {
			found := holder{resource.Kind, version.WithResource(resource.Name)}
			isScale := func(other metav1.APIResource) bool { return other.Name == resource.Name+"/scale" }
			isFound := func(h holder) bool { return h.resource.GroupResource() == found.resource.GroupResource() }
			if resource.Namespaced && slices.ContainsFunc(list.APIResources, isScale) && !slices.ContainsFunc(holders, isFound) {
				holders = append(holders, found)
			}
		}
	}
	return holders
}

func (r *Recorded) list(ctx context.Context, client metadata.Interface, h holder) (listed int, _ error) {
	options := metav1.ListOptions{Limit: pageSize}
	for {
		page, err := client.Resource(h.resource).Namespace(r.Namespace).List(ctx, options)
		if err != nil {
			return listed, fmt.Errorf("listing %s: %w", h.resource.GroupResource(), err)
		}
		for i := range page.Items {
			r.add(h, &page.Items[i])
		}
		listed += len(page.Items)
		if page.Continue == "" {
			return listed, nil
		}
		options.Continue = page.Continue
	}
}

func (r *Recorded) add(h holder, object metav1.Object) {
	record := Record{Kind: h.kind, Namespace: object.GetNamespace(), Name: object.GetName()}
	var err error
	record.Savings, err = history.ParseSavings(object.GetAnnotations()[history.SavingsAnnotation])
	if err != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("%s %s/%s is left out: %s.", record.Kind, record.Namespace, record.Name, err))
		return
	}
	if owner := metav1.GetControllerOf(object); h == bindings && owner != nil {
		record.Kind, record.Name = owner.Kind, owner.Name
	}
	// A Deployment copies its annotations to its ReplicaSets.
	isOwn := h == bindings || record.UID == object.GetUID()
	if record.Began != 0 && isOwn {
		r.Workloads = append(r.Workloads, record)
	}
}

// checkNamespace tells a misspelt name from a namespace without savings, if the user may read that.
func (r *Recorded) checkNamespace(ctx context.Context, client metadata.Interface) error {
	if r.Namespace == "" || len(r.Workloads) > 0 {
		return nil
	}
	_, err := client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}).Get(ctx, r.Namespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("there is no namespace %q", r.Namespace)
	}
	return nil
}
