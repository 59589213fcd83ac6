package dispatch

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/tideway-io/tideway/apis/work/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/copystate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/works"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// stepped is the Runtime of one pull member's worker. Its watch and its queue do only what a test tells them to.
type stepped struct {
	process.System
	watch process.Watch
	ready []any
	pass  process.Pass
}

func (s *stepped) Watch(_ context.Context, w process.Watch)            { s.watch = w }
func (s *stepped) NewLightQueue(context.Context, string) process.Queue { return s }
func (s *stepped) Len() int                                            { return len(s.ready) }
func (s *stepped) Work(_ int, pass process.Pass)                       { s.pass = pass }

func (s *stepped) Add(_ int, _ time.Duration, keys ...any) {
	s.ready = slices.Compact(append(s.ready, keys...))
}

// step gives each key that is ready one pass.
func (s *stepped) step(ctx context.Context) {
	keys := s.ready
	s.ready = nil
	for _, key := range keys {
		if s.pass(ctx, key, 0) != nil {
			s.Add(0, 0, key)
		}
	}
}

// lossy is a server of one object whose answers to patches are lost. A read gives edited, or fails until it is readable.
type lossy struct {
	*fake.FakeDynamicClient
	patches  int
	readable bool
}

func newLossy(edited *unstructured.Unstructured) *lossy {
	l := &lossy{FakeDynamicClient: fake.NewSimpleDynamicClient(runtime.NewScheme())}
	l.PrependReactor("patch", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		l.patches++
		return true, nil, errors.New("the answer is lost")
	})
	l.PrependReactor("get", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		if !l.readable {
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
	reported := &workv1alpha1.Copy{ResourceVersion: held.GetResourceVersion(), Hash: manifest.Hash.String(), Replicas: &count}
	work := &workv1alpha1.Work{Spec: works.SpecOf(copystate.Order{Plan: plan, Cluster: "edge"}), Status: workv1alpha1.WorkStatus{
		Report:           workv1alpha1.Report{ObservedGeneration: version, Known: true, Copy: reported},
		ManifestStatuses: []workv1alpha1.ManifestStatus{{Identifier: workv1alpha1.ResourceIdentifier{Resource: "deployments"}}},
	}}
	work.Namespace, work.Name = clusterv1alpha1.ExecutionNamespacePrefix+"edge", works.Name(plan.Ref)
	work.Generation, work.ResourceVersion = version, held.GetResourceVersion()
	stored, err = works.Encode(work)
	if err != nil {
		t.Fatal(err)
	}
	return plan, held, stored
}

// settled returns a Dispatcher whose member edge has the plan of pulled(t, "old", 1, 1).
func settled(t *testing.T, hub, agent *lossy) (*Dispatcher, *stepped, model.Ref) {
	t.Helper()
	plan, _, work := pulled(t, "old", 1, 1)
	s := &stepped{}
	d := New(t.Context(), s, "hub")
	d.Set(plan)
	d.UseAgent("edge", &member.Connection{Dynamic: agent}, hub, true)
	if err := s.watch.Store.Replace([]any{work}, "1"); err != nil {
		t.Fatal(err)
	}
	s.step(t.Context())
	if _, reports := d.Reports(plan.Ref); reports["edge"].State != delivery.Applied {
		t.Fatalf("the first report is %+v", reports["edge"])
	}
	return d, s, plan.Ref
}

func TestAPullMemberIsReadAgainAfterALostAnswer(t *testing.T) {
	for name, edit := range map[string]struct {
		image string
		count int32
	}{"to a write of the Work": {"new", 1}, "to a patch of the count": {"old", 2}} {
		t.Run(name, func(t *testing.T) {
			edited, editedCopy, editedWork := pulled(t, edit.image, edit.count, 1000)
			undone, _, _ := pulled(t, "old", 1, 1)
			hub, agent := newLossy(editedWork), newLossy(editedCopy)
			d, s, ref := settled(t, hub, agent)

			d.Set(edited)
			d.Member("edge").Allow(ref, delivery.Allowance{Share: edit.count, ResourceVersion: "1", Count: edit.count}, func(error) {})
			s.step(t.Context())
			if hub.patches+agent.patches != 1 {
				t.Fatalf("the hub got %d patches and the agent %d", hub.patches, agent.patches)
			}
			d.Set(undone)
			s.step(t.Context())
			if _, reports := d.Reports(ref); reports["edge"].State == delivery.Applied {
				t.Fatal("the undone edit counts as applied, though the member may run the edit")
			}

			hub.readable, agent.readable = true, true
			s.step(t.Context())
			_, reports := d.Reports(ref)
			if got := reports["edge"]; got.State == delivery.Applied || !got.Copy.Has(edited.Targets["edge"].Manifest) || *got.Copy.Count != edit.count {
				t.Errorf("the edit does not show in %+v", got)
			}
		})
	}
}

func TestEachAllowanceIsAnsweredOnce(t *testing.T) {
	two := delivery.Allowance{Share: 1, ResourceVersion: "1", Count: 2}
	for name, c := range map[string]struct {
		then func(*Dispatcher, model.Ref)
		want error
	}{
		"a later one comes first": {func(d *Dispatcher, ref model.Ref) { d.Member("edge").Allow(ref, delivery.Allowance{}, func(error) {}) }, member.ErrSuperseded},
		"the plan is forgotten":   {(*Dispatcher).Forget, member.ErrSuperseded},
		"the member goes":         {func(d *Dispatcher, _ model.Ref) { d.Use("edge", nil) }, member.ErrUnreachable},
		"its agent is not heard":  {func(d *Dispatcher, _ model.Ref) { d.agents["edge"].SetHeard(false) }, member.ErrUnreachable},
	} {
		t.Run(name, func(t *testing.T) {
			agent := newLossy(nil)
			d, s, ref := settled(t, newLossy(nil), agent)
			var answers []error
			d.Member("edge").Allow(ref, two, func(err error) {
				d.Reports(ref) // it would block if a lock were held
				answers = append(answers, err)
			})
			c.then(d, ref)
			s.step(t.Context())
			if len(answers) != 1 || !errors.Is(answers[0], c.want) || agent.patches > 0 {
				t.Errorf("got %v after %d patches, want only %v", answers, agent.patches, c.want)
			}
		})
	}
}

func TestACountThatWasNotSentLeavesTheCopyApplied(t *testing.T) {
	agent := newLossy(nil)
	d, s, ref := settled(t, newLossy(nil), agent)
	d.Member("edge").Allow(ref, delivery.Allowance{Share: 1, ResourceVersion: "1", Count: 2}, func(error) {})
	d.agents["edge"].SetHeard(false)
	for range 5 {
		s.step(t.Context())
	}
	d.agents["edge"].SetHeard(true)
	if _, reports := d.Reports(ref); reports["edge"].State != delivery.Applied || len(agent.Actions()) > 0 {
		t.Errorf("the report is %+v after %d requests to an agent that is not heard", reports["edge"], len(agent.Actions()))
	}
}
