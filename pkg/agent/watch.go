package agent

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
)

// watchCluster calls changed, which must not block, when the member's Cluster changes, and when the watch begins or ceases to work.
func (l *link) watchCluster(ctx context.Context, changed func()) (isWatched func() bool) {
	own := watch.New(watch.Options[struct{}]{
		Name: "cluster", Client: l.dynamic.Resource(clusters),
		FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, l.Cluster).String(), // the agent may see no other
		Convert:       func(*unstructured.Unstructured) *struct{} { return &struct{}{} },
		OnChange:      func(watch.Change[struct{}]) { changed() },
		OnState:       changed,
	})
	own.Start(ctx, process.System{})
	return func() bool {
		synced, err := own.State()
		return synced && err == nil
	}
}
