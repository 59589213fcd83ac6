package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

const oneOffs = 4

// populate spreads the one-off rules over a span of time.
func (s scope) populate(span time.Duration) {
	documents := []string{
		policy("all", deployments, evenly), policy("wanderer", targetDeployment("wanderer"), inMember1),
		cron("ticking", targetDeployment("ticking"), fmt.Sprintf(`{name: up, schedule: "*/4 * * * * *", targetReplicas: %d, suspend: true}`, firedCount)),
		scalingPlan("raised", targetDeployment("raised"), fmt.Sprintf(`{name: peak, start: "*/10 * * * * *", duration: 5s, minReplicas: %d}`, windowCount)),
		scalingPlan("sleeper", targetDeployment("sleeper"), `{name: night, start: "*/12 * * * * *", duration: 6s, sleep: true}`),
	}
	for _, name := range []string{"edited0", "edited1", "wanderer", "witness", "ticking", "raised", "sleeper"} {
		documents = append(documents, workload("Deployment", name, baseCount))
	}
	for i := range oneOffs {
		name := fmt.Sprint("once", i)
		due := time.Now().UTC().Add(span * time.Duration(i+2) / (oneOffs + 1))
		documents = append(documents, workload("Deployment", name, baseCount),
			cron(name, targetDeployment(name), fmt.Sprintf(`{name: up, schedule: %q, targetReplicas: %d}`, due.Format("5 4 15 2 1 * 2006"), firedCount)))
	}
	s.apply(s.hub, documents...)
}

// suspendClocks stops or starts what changes counts all the time.
func (s scope) suspendClocks(suspend bool) {
	s.kubectl(s.hub, "patch", "cronfederatedhpa/ticking", "--type=json", "-p", fmt.Sprintf(`[{"op":"add","path":"/spec/rules/0/suspend","value":%t}]`, suspend))
	for _, plan := range []string{"raised", "sleeper"} {
		s.patch(s.hub, "scalingplan/"+plan, fmt.Sprintf(`{"spec":{"suspend":%t}}`, suspend))
	}
}

// user edits the hub at a steady pace, whether it answers or not.
type user struct {
	*auditor
	random   *rand.Rand
	attempts atomic.Int64
}

func (u *user) work(ctx context.Context) {
	pace := time.NewTicker(500 * time.Millisecond)
	defer pace.Stop()
	for ; ctx.Err() == nil; <-pace.C {
		u.edit()
		u.attempts.Add(1)
	}
}

// goesOn waits until the user has tried so many more edits.
func (u *user) goesOn(edits int64) {
	u.Helper()
	goal := u.attempts.Load() + edits
	u.untilTrue("that the user goes on", func() bool { return u.attempts.Load() >= goal })
}

func (u *user) edit() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	patch := func(resource schema.GroupVersionResource, name string, patchType types.PatchType, format string, values ...any) {
		// An edit that fails may still take effect. The audit goes by what is stored.
		_, _ = u.hub.dynamic.Resource(resource).Namespace(u.namespace).Patch(ctx, name, patchType, fmt.Appendf(nil, format, values...), metav1.PatchOptions{})
	}
	deployments := appsv1.SchemeGroupVersion.WithResource("deployments")
	// Taking a firing's count back is what would show a second application.
	for _, name := range []string{"ticking", fmt.Sprint("once", u.random.IntN(oneOffs))} {
		if u.countOf(name) == firedCount {
			patch(deployments, name, types.MergePatchType, `{"spec":{"replicas":%d}}`, baseCount)
		}
	}
	switch name := fmt.Sprint("edited", u.random.IntN(2)); u.random.IntN(8) {
	case 0:
		patch(deployments, name, types.JSONPatchType, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"app:%d"}]`, u.attempts.Load()+2)
	case 1:
		patch(schema.GroupVersionResource{Group: "policy.karmada.io", Version: "v1alpha1", Resource: "propagationpolicies"}, "wanderer", types.MergePatchType,
			`{"spec":{"placement":{"clusterAffinity":{"clusterNames":["member%d"]}}}}`, 1+u.random.IntN(2))
	case 2, 3, 4:
		patch(deployments, name, types.MergePatchType, `{"spec":{"replicas":%d}}`, baseCount+u.random.IntN(4))
	}
}
