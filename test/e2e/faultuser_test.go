//go:build soak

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
	utilrand "k8s.io/apimachinery/pkg/util/rand"
)

func (s scope) populate() {
	documents := []string{
		policy("all", deployments, evenly), policy("wanderer", targetDeployment("wanderer"), inMember1), policy("settler", targetDeployment("settler"), inMember1),
		cron("ticking", targetDeployment("ticking"), fmt.Sprintf(`{name: up, schedule: "*/4 * * * * *", targetReplicas: %d, suspend: true}`, firedCount)),
		scalingPlan("raised", targetDeployment("raised"), fmt.Sprintf(`{name: peak, start: "*/10 * * * * *", duration: 5s, minReplicas: %d}`, windowCount)),
		scalingPlan("sleeper", targetDeployment("sleeper"), `{name: night, start: "*/12 * * * * *", duration: 6s, sleep: true}`),
	}
	for _, name := range []string{"edited0", "edited1", "wanderer", "settler", "witness", "undone", "ticking", "raised", "sleeper"} {
		documents = append(documents, workload("Deployment", name, baseCount))
	}
	s.apply(s.hub, documents...)
}

// homeAt is the patch of its policy that moves a workload to a member.
const homeAt = `{"spec":{"placement":{"clusterAffinity":{"clusterNames":[%q]}}}}`

func (s scope) homeOf(name string) string {
	return s.get(s.hub, "propagationpolicies/"+name, "{.spec.placement.clusterAffinity.clusterNames[0]}")
}

// addOneOff returns the name of a new workload, whose rule is due once, in two seconds.
func (u *user) addOneOff() string {
	name := "once-" + utilrand.String(8)
	u.apply(u.hub, workload("Deployment", name, baseCount))
	u.schedule(u.hub, func(due time.Time) string {
		return cron(name, targetDeployment(name), fmt.Sprintf(`{name: up, schedule: %s, targetReplicas: %d}`, once(due), firedCount))
	})
	return name
}

// suspendClocks stops or starts what changes counts all the time.
func (s scope) suspendClocks(suspend bool) {
	s.kubectl(s.hub, "patch", "cronfederatedhpa/ticking", "--type=json", "-p", fmt.Sprintf(`[{"op":"add","path":"/spec/rules/0/suspend","value":%t}]`, suspend))
	for _, plan := range []string{"raised", "sleeper"} {
		s.patch(s.hub, "scalingplans/"+plan, fmt.Sprintf(`{"spec":{"suspend":%t}}`, suspend))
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
	for _, name := range u.withCount(firedCount) {
		patch(deployments, name, types.MergePatchType, `{"spec":{"replicas":%d}}`, baseCount)
	}
	switch name := fmt.Sprint("edited", u.random.IntN(2)); u.random.IntN(8) {
	case 0:
		patch(deployments, name, types.JSONPatchType, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"app:%d"}]`, u.attempts.Load()+2)
	case 1:
		patch(schema.GroupVersionResource{Group: "policy.karmada.io", Version: "v1alpha1", Resource: "propagationpolicies"}, "wanderer", types.MergePatchType,
			homeAt, u.members[u.random.IntN(2)].name)
	case 2, 3, 4:
		patch(deployments, name, types.MergePatchType, `{"spec":{"replicas":%d}}`, baseCount+u.random.IntN(4))
	case 5:
		patch(deployments, []string{"raised", "sleeper"}[u.random.IntN(2)], types.MergePatchType, `{"spec":{"replicas":%d}}`, baseCount+u.random.IntN(2))
	}
}
