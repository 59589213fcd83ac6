package local

import (
	"errors"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/machine"
)

var web = model.NewRef("apps/v1", "Deployment", "default", "web")

// running returns the Fleet of a cluster in which web has a count of 3.
func running(t *testing.T) (*Fleet, *apiserver.Server) {
	t.Helper()
	m := machine.New(time.Unix(1000, 0))
	server := apiserver.New(apiserver.Options{Name: "cluster", Clock: m})
	_, err := server.Writer("user").Create(build.Object(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: web},
  spec: {replicas: 3, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	p := m.Start("tideway")
	mgr := p.NewManager(server)
	return New(p.Context(), mgr, templates.NewStore(p.Context(), mgr)), server
}

func TestWhatAnAllowanceDoes(t *testing.T) {
	draining := model.Waits{{Reason: "Draining", Message: "a pod drains"}}
	for name, c := range map[string]struct {
		share, count int32
		waits        model.Waits
		outdated     bool
		wantCount    int32
		wantState    delivery.State
	}{
		"another count":            {share: 5, count: 5, wantCount: 5, wantState: delivery.Applied},
		"the count that it has":    {share: 1, count: 3, waits: draining, wantCount: 3, wantState: delivery.Waiting},
		"a step to its share":      {share: 1, count: 2, waits: draining, wantCount: 2, wantState: delivery.Waiting},
		"the last step":            {share: 1, count: 1, waits: draining, wantCount: 1, wantState: delivery.Applied},
		"one for an older version": {share: 1, count: 2, waits: draining, outdated: true, wantCount: 3, wantState: delivery.Applied},
	} {
		t.Run(name, func(t *testing.T) {
			f, server := running(t)
			_, reports := f.Reports(web)
			allowance := delivery.Allowance{Share: c.share, ResourceVersion: reports[Name].Copy.ResourceVersion, Count: c.count, Waits: c.waits}
			if c.outdated {
				allowance.ResourceVersion = "1"
			}
			before := server.Version()
			var answers []error
			f.Member(Name).Allow(web, allowance, func(err error) { answers = append(answers, err) })
			if len(answers) != 1 || c.outdated && !apierrors.IsConflict(answers[0]) || !c.outdated && answers[0] != nil {
				t.Errorf("the answers are %v", answers)
			}
			if wrote := server.Version() != before; wrote != (c.wantCount != 3) {
				t.Errorf("it wrote: %t", wrote)
			}
			_, reports = f.Reports(web)
			if got := reports[Name]; *got.Copy.Count != c.wantCount || got.State != c.wantState {
				t.Errorf("got the count %d in state %d, want %d in %d", *got.Copy.Count, got.State, c.wantCount, c.wantState)
			}
		})
	}
}

func TestOnlyAnObjectThatExistsHasAPlan(t *testing.T) {
	f, _ := running(t)
	for ref, want := range map[model.Ref]bool{
		web: true,
		model.NewRef("apps/v1", "Deployment", "default", "other"):  false,
		model.NewRef("example.com/v1", "Widget", "default", "web"): false,
	} {
		if plan, _ := f.Reports(ref); (plan != nil) != want {
			t.Errorf("%s: the plan is %v", ref, plan)
		}
	}
}

func TestAnyOtherMemberIsUnreachable(t *testing.T) {
	f, _ := running(t)
	var answer error
	f.Member("east").Allow(web, delivery.Allowance{}, func(err error) { answer = err })
	if !errors.Is(answer, member.ErrUnreachable) || f.Member("east").Connection() != nil {
		t.Errorf("the answer is %v", answer)
	}
}
