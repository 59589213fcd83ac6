package scaling

import (
	"context"
	"errors"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// cachedManager has only a time and a cache.
type cachedManager struct {
	process.Manager
	now   time.Time
	cache client.Reader
}

func (m cachedManager) Now() time.Time       { return m.now }
func (m cachedManager) Cache() client.Reader { return m.cache }

// A standby sees a rule while it is not yet due, and no event tells it when that time has passed.
func TestANewLeaderTakesOverdueRulesFirst(t *testing.T) {
	now := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
	scheme := runtime.NewScheme()
	if err := errors.Join(autoscalingv1alpha1.AddToScheme(scheme), extensionsv1.AddToScheme(scheme)); err != nil {
		t.Fatal(err)
	}
	cache := fake.NewClientBuilder().WithScheme(scheme)
	r := &reconciler{targets: queue.New[model.Ref](t.Context(), process.System{}, t.Name())}

	for name, due := range map[string]time.Time{"missed": now.Add(-time.Second), "coming": now.Add(time.Second)} {
		status := autoscalingv1alpha1.CronFederatedHPAStatus{
			ExecutionHistories: []autoscalingv1alpha1.ExecutionHistory{{RuleName: "up", NextExecutionTime: &metav1.Time{Time: due}}},
			Conditions:         []metav1.Condition{{Type: autoscalingv1alpha1.ConditionReady, Status: metav1.ConditionTrue}},
		}
		meta := metav1.ObjectMeta{Namespace: "shop", Name: name}
		federated, tke := &autoscalingv1alpha1.CronFederatedHPA{ObjectMeta: meta, Status: status}, &extensionsv1.CronHPA{ObjectMeta: meta}
		tke.Status.CronFederatedHPAStatus = status
		for target, ref := range map[string]*autoscalingv2.CrossVersionObjectReference{name: &federated.Spec.ScaleTargetRef, name + "-tke": &tke.Spec.ScaleTargetRef} {
			*ref = autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: target}
			r.targets.Push(queue.Recheck, model.NewRef(ref.APIVersion, ref.Kind, meta.Namespace, target))
		}
		cache.WithObjects(federated, tke)
	}
	r.mgr = cachedManager{now: now, cache: cache.Build()}

	if err := r.pushOverdue(t.Context()); err != nil {
		t.Fatal(err)
	}
	want := map[string]queue.Priority{"missed": queue.News, "missed-tke": queue.News, "coming": queue.Recheck, "coming-tke": queue.Recheck}
	got := map[string]queue.Priority{}
	var served sync.WaitGroup
	served.Add(r.targets.Len())
	r.targets.Work(1, func(_ context.Context, ref model.Ref, priority queue.Priority) error {
		got[ref.Name] = priority
		served.Done()
		return nil
	})
	served.Wait()
	if !maps.Equal(got, want) {
		t.Errorf("priorities are %v, want %v", got, want)
	}
}

// No job runs here, as when the host's clock was set after the job had begun to sleep.
func TestAFiringWhoseJobIsLateStillHasItsPass(t *testing.T) {
	for name, c := range map[string]struct {
		firing, lookAgain, want time.Duration
	}{
		"a distant firing follows its job":         {firing: 30 * time.Minute, want: 30*time.Minute + jobGrace},
		"one within the minute follows its job":    {firing: 20 * time.Second, want: 20*time.Second + jobGrace},
		"also ahead of a later deadline":           {firing: 20 * time.Second, lookAgain: 40 * time.Second, want: 20*time.Second + jobGrace},
		"but not of an earlier one":                {firing: 20 * time.Second, lookAgain: 5 * time.Second, want: 5 * time.Second},
		"one that is near does not wait for a job": {firing: time.Second / 2, want: time.Second / 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				r := &reconciler{mgr: cachedManager{now: began}, targets: queue.New[model.Ref](t.Context(), process.System{}, t.Name())}
				r.firings = newDistantFirings(t.Context(), process.System{}, r.targets)
				passes := make(chan time.Duration, 2)
				r.targets.Work(1, func(context.Context, model.Ref, queue.Priority) error {
					passes <- time.Since(began)
					return nil
				})
				outcome := scale.Outcome{Timed: true, NextFiring: began.Add(c.firing)}
				if c.lookAgain != 0 {
					outcome.LookAgain = began.Add(c.lookAgain)
				}
				r.setTimers(model.NewRef("apps/v1", "Deployment", "shop", "web"), outcome)
				if got := <-passes; got != c.want {
					t.Errorf("the pass came after %s, want %s", got, c.want)
				}
				time.Sleep(time.Hour)
				if len(passes) > 0 {
					t.Errorf("there was another pass after %s", <-passes)
				}
			})
		})
	}
}
