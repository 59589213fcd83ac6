package binding

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// revisions are the Secrets that hold staged workloads' revisions. Only their metadata is watched. The data of one is read when
// a decision needs it, and is kept while decisions go on needing it, since it never changes.
type revisions struct {
	manager process.Manager
	watch   *watch.Cache[revisionKey]

	mu sync.Mutex
	// of is by workload, and then by the revision's name. The data is nil unless it has been read.
	of map[model.Ref]map[string][]byte
}

type revisionKey struct {
	workload model.Ref
	name     string
}

// watchRevisions calls changed for a workload that has gained or lost one, and listed when the first list has come.
func watchRevisions(ctx context.Context, mgr process.Manager, changed func(model.Ref), listed func()) *revisions {
	r := &revisions{manager: mgr, of: map[model.Ref]map[string][]byte{}}
	source := mgr.Metadata().Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(revision.Namespace)
	var first sync.Once
	r.watch = watch.New(watch.Options[revisionKey]{
		Name: "revisions", LabelSelector: revision.NameLabel,
		Typed: &watch.Typed[revisionKey]{
			Example: &metav1.PartialObjectMetadata{}, Watch: source.Watch, Convert: keyOfRevision,
			List: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return source.List(ctx, o) },
		},
		OnChange: func(change watch.Change[revisionKey]) {
			if key := change.Old; key != nil && change.New == nil && r.drop(*key) {
				changed(key.workload)
			}
			if key := change.New; key != nil && key.name != "" && r.add(*key) {
				changed(key.workload)
			}
		},
		OnState: func() {
			if synced, _ := r.watch.State(); synced {
				first.Do(listed)
			}
		},
	})
	r.watch.Start(ctx, mgr)
	return r
}

// keyOfRevision is zero for a Secret that only has our label.
func keyOfRevision(secret metav1.Object) *revisionKey {
	workload, ok := revision.DecodeWorkload(secret.GetAnnotations()[revision.WorkloadAnnotation])
	name := secret.GetLabels()[revision.NameLabel]
	if !ok || secret.GetName() != revision.SecretName(workload, name) {
		return &revisionKey{}
	}
	return &revisionKey{workload, name}
}

// add and drop say whether they have changed anything.
func (r *revisions) add(key revisionKey) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, has := r.of[key.workload][key.name]; has {
		return false
	}
	if r.of[key.workload] == nil {
		r.of[key.workload] = map[string][]byte{}
	}
	r.of[key.workload][key.name] = nil
	return true
}

func (r *revisions) drop(key revisionKey) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, had := r.of[key.workload][key.name]
	delete(r.of[key.workload], key.name)
	if len(r.of[key.workload]) == 0 {
		delete(r.of, key.workload)
	}
	return had
}

// stored names a workload's revisions, in order.
func (r *revisions) stored(workload model.Ref) (names []string, listed bool) {
	listed, _ = r.watch.State()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.of[workload])), listed
}

func secretOf(key revisionKey) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: revision.Namespace, Name: revision.SecretName(key.workload, key.name)}}
}

// read returns nil if there is no such Secret.
func (r *revisions) read(ctx context.Context, key revisionKey) ([]byte, error) {
	r.mu.Lock()
	data := r.of[key.workload][key.name]
	r.mu.Unlock()
	if data != nil {
		return data, nil
	}
	secret := secretOf(key)
	if err := r.manager.Uncached().Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading revision %s of %s: %w", key.name, key.workload, err)
	}
	data = secret.Data[revision.SecretKey]
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, has := r.of[key.workload][key.name]; has {
		r.of[key.workload][key.name] = data
	}
	return data, nil
}

// keepData frees that of a workload's other revisions.
func (r *revisions) keepData(workload model.Ref, read []revisionKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name := range r.of[workload] {
		if !slices.Contains(read, revisionKey{workload, name}) {
			r.of[workload][name] = nil
		}
	}
}

// save takes one that exists for the same, since its name follows from its content.
func (r *revisions) save(ctx context.Context, workload model.Ref, saved binding.SavedRevision) error {
	key := revisionKey{workload, saved.Name}
	secret := secretOf(key)
	secret.Labels = map[string]string{revision.NameLabel: saved.Name}
	secret.Annotations = map[string]string{revision.WorkloadAnnotation: revision.EncodeWorkload(workload)}
	secret.Type, secret.Immutable, secret.Data = revision.SecretType, new(true), map[string][]byte{revision.SecretKey: saved.Data}
	if err := r.manager.Uncached().Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("storing revision %s: %w", saved.Name, err)
	}
	r.add(key)
	return nil
}

func (r *revisions) remove(ctx context.Context, workload model.Ref, names []string) error {
	for _, name := range names {
		key := revisionKey{workload, name}
		if err := r.manager.Uncached().Delete(ctx, secretOf(key)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("removing revision %s: %w", name, err)
		}
		r.drop(key)
	}
	return nil
}
