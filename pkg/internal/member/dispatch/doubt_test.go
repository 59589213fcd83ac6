package dispatch

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/tideway-io/tideway/apis/work/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// lossy is a server of one object whose watches say nothing, and whose answers to patches are lost. A read gives edited,
// or fails until it is readable.
type lossy struct {
	*fake.FakeDynamicClient
	patches  atomic.Int32
	readable atomic.Bool
}

func newLossy(edited *unstructured.Unstructured, listed ...runtime.Object) *lossy {
	l := &lossy{FakeDynamicClient: fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{WorkResource: "WorkList"}, listed...)}
	l.PrependWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		if action.(clienttesting.WatchActionImpl).ListOptions.SendInitialEvents != nil {
			return true, nil, errors.New("list first")
		}
		return true, watch.NewFake(), nil
	})
	l.PrependReactor("patch", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		l.patches.Add(1)
		return true, nil, errors.New("the answer is lost")
	})
	l.PrependReactor("get", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		if !l.readable.Load() {
			return true, nil, errors.New("not now")
		}
		return true, edited.DeepCopy(), nil
	})
	return l
}

// pulled is a Deployment at a version: its plan for the member edge, its copy there, and its Work with the agent's report.
func pulled(t *testing.T, image string, count int32, version int64) (plan *delivery.Plan, held, stored *unstructured.Unstructured) {
	t.Helper()
	template := build.Object("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web}, spec: {replicas: 1, image: " + image + "}}")
	plan = &delivery.Plan{Ref: model.RefOf(template), GVK: template.GroupVersionKind(), ReplicasPath: []string{"spec", "replicas"}}
	manifest, err := render.Render(render.Source{Template: template, ReplicasPath: plan.ReplicasPath, Guarded: true}, render.Share{})
	if err != nil {
		t.Fatal(err)
	}
	plan.Targets = map[string]delivery.Target{"edge": {Manifest: manifest, Guarded: true, Share: count}}

	held = template.DeepCopy()
	held.Object["spec"] = map[string]any{"replicas": int64(count)}
	held.SetAnnotations(map[string]string{render.HashAnnotation: manifest.Hash.String()})
	held.SetResourceVersion(strconv.FormatInt(version, 10))
	work := &workv1alpha1.Work{Spec: specOf(plan, plan.Targets["edge"]), Status: workv1alpha1.WorkStatus{
		Report:           workv1alpha1.Report{ObservedGeneration: version, Known: true, Copy: describeCopy(delivery.CopyOf(held, plan.ReplicasPath), false)},
		ManifestStatuses: []workv1alpha1.ManifestStatus{{Identifier: workv1alpha1.ResourceIdentifier{Resource: "deployments"}}},
	}}
	work.Namespace, work.Name = clusterv1alpha1.ExecutionNamespacePrefix+"edge", workName(plan.Ref)
	work.Generation, work.ResourceVersion = version, held.GetResourceVersion()
	if stored, err = encodeWork(work); err != nil {
		t.Fatal(err)
	}
	return plan, held, stored
}

func TestALostAnswerLeavesAPullMemberInDoubt(t *testing.T) {
	for name, edit := range map[string]struct {
		image string
		count int32
	}{"to a write of the Work": {"new", 1}, "to a patch of the count": {"old", 2}} {
		t.Run(name, func(t *testing.T) {
			original, _, work := pulled(t, "old", 1, 1)
			edited, editedCopy, editedWork := pulled(t, edit.image, edit.count, 1000)
			undone, _, _ := pulled(t, "old", 1, 1)
			if edit.count != 1 {
				editedWork = work
			}
			hub, agent, d := newLossy(editedWork, work), newLossy(editedCopy), New(t.Context(), process.System{}, "hub")
			report := func() delivery.Report {
				_, reports := d.Reports(original.Ref)
				return reports["edge"]
			}
			await := func(what string, holds func() bool) {
				t.Helper()
				if wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
					t.Fatalf("still waiting for %s, with %+v", what, report())
				}
			}
			d.Set(original)
			d.UseAgent("edge", &member.Connection{Dynamic: agent}, hub, true)
			await("the first report", func() bool { return report().State == delivery.Applied })

			if d.Set(edited); edit.count != 1 {
				_ = d.Patch(t.Context(), edited, "edge", []byte("{}")) // its answer is lost
			}
			await("the write", func() bool { return hub.patches.Load()+agent.patches.Load() > 0 })
			if d.Set(undone); report().State == delivery.Applied {
				t.Fatal("the undone edit counts as applied, though the member may run the edit")
			}
			hub.readable.Store(true)
			agent.readable.Store(true)
			await("the edit to show", func() bool {
				held := report().Copy
				return held.HasContent(edited.Targets["edge"].Manifest) && *held.Count == edit.count
			})
		})
	}
}
