// Package moves is behind tidectl drain, undrain and rebalance. Each stores a request on the hub, which carries it out whether or
// not the command goes on, and then follows the bindings until no workload is on its way.
package moves

import (
	"context"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// Hub is what the commands work with.
type Hub struct {
	// Watch begins a Feed of all bindings, and of one Cluster unless the name is empty. It ends with the context.
	Watch func(ctx context.Context, cluster string) (Feed, error)

	config *rest.Config
	client client.Client
	out    io.Writer
}

// Feed tells of changes on the hub.
type Feed interface {
	// Next waits for some. Its first result has every object.
	Next(ctx context.Context) ([]Change, error)
}

// Change is an object as it is now. One that has neither only says that some time has passed.
type Change struct {
	Binding *bindings.Binding
	Cluster *clusterv1alpha1.Cluster
	Deleted bool
}

// Connect sends nothing. The commands print their progress to out.
func Connect(config *rest.Config, out io.Writer) (*Hub, error) {
	h := &Hub{config: lookup.Interactive(config), out: out}
	h.Watch = func(ctx context.Context, cluster string) (Feed, error) { return startWatches(ctx, config, cluster) }
	var err error
	h.client, err = client.New(h.config, client.Options{Scheme: scheme.New(), FieldOwner: "tidectl"})
	return h, err
}

func (h *Hub) say(format string, args ...any) {
	fmt.Fprintln(h.out, terminal.Plain(fmt.Sprintf(format, args...)))
}

// listBindings reads those of one namespace, or all of both scopes.
func (h *Hub) listBindings(ctx context.Context, namespace string) (all []*bindings.Binding, err error) {
	read := func(newList func() client.ObjectList) error {
		for next := ""; ; {
			page := newList()
			if err := h.client.List(ctx, page, client.InNamespace(namespace), client.Limit(500), client.Continue(next)); err != nil {
				return fmt.Errorf("listing the hub's bindings: %w", err)
			}
			_ = meta.EachListItem(page, func(object runtime.Object) error { // it is a list
				all = append(all, bindings.From(object.(bindings.Scoped)))
				return nil
			})
			if next = page.GetContinue(); next == "" {
				return nil
			}
		}
	}
	err = read(func() client.ObjectList { return &workv1alpha2.ResourceBindingList{} })
	if err == nil && namespace == "" {
		err = read(func() client.ObjectList { return &workv1alpha2.ClusterResourceBindingList{} })
	}
	return all, err
}
