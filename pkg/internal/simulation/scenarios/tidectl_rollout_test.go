package scenarios

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/cli/rollouts"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

const (
	credentials  = "secrets/credentials"
	namedWeb     = "{apiVersion: apps/v1, kind: Deployment, name: web}"
	pausedInSpec = "{.spec.paused}"
)

// fleetClock runs the fleet while a command waits.
type fleetClock struct{ s scope }

func (c fleetClock) Now() time.Time { return c.s.now() }

func (c fleetClock) Sleep(ctx context.Context, duration time.Duration) error {
	c.s.advance(duration)
	return ctx.Err()
}

// rolloutCommand is tidectl rollout for the Deployment web.
type rolloutCommand struct {
	*rollouts.Workload
	s   scope
	out *strings.Builder
}

func (s scope) openRollout(config *rest.Config) (rolloutCommand, error) {
	template, out := s.objectIn(deployment(1)), &strings.Builder{}
	template.SetUID(types.UID(s.get(hub, web, uid)))
	w, err := rollouts.Open(s.Context(), config, template, fleetClock{s}, out)
	return rolloutCommand{w, s, out}, err
}

// tidectlRollout takes an interceptor of the user's requests, or nil.
func (s scope) tidectlRollout(intercept apiserver.Interceptor) rolloutCommand {
	s.Helper()
	c, err := s.openRollout(s.server(hub).Connect(fleet.UserName, intercept).Config())
	s.must(err)
	return c
}

// asTenant keeps a user out of tideway-system.
func asTenant(request apiserver.Request, serve func() error) error {
	if request.Namespace == "tideway-system" {
		return apierrors.NewForbidden(schema.GroupResource{Resource: request.GroupKind.Kind}, request.Name, errors.New("no tenant may"))
	}
	return serve()
}

// prints takes the result of a command. An error is printed last.
func (c rolloutCommand) prints(err error, want string) {
	c.s.Helper()
	got := c.out.String()
	if c.out.Reset(); err != nil {
		got += "error: " + err.Error()
	}
	if !matches(got, want) || (err != nil) != strings.Contains(want, "error: ") {
		c.s.Errorf("tidectl rollout printed:\n%s\nwant:\n%s", got, want)
	}
}

func (c rolloutCommand) status(timeout time.Duration) error {
	return c.Status(c.s.Context(), &rollouts.Log{Out: c.out}, rollouts.StatusOptions{Watch: true, Timeout: timeout})
}

func (c rolloutCommand) diff(from, to string) error {
	diff, err := c.Diff(c.s.Context(), from, to)
	if err != nil {
		return err
	}
	return diff.Print(c.out)
}

func (c rolloutCommand) undo(to string) error {
	return c.Undo(c.s.Context(), rollouts.UndoOptions{To: to})
}

// releaseConfigured releases web with a ConfigMap, a Secret, an override, and a ConfigMap that is missing.
func (s scope) releaseConfigured(stages string) {
	s.Helper()
	s.release(strategy(stages, rollingBack), staged(policy("web", deployments, withDeps+evenly)), configMap("settings", "one"),
		"{apiVersion: v1, kind: Secret, metadata: {name: credentials}, data: {password: b2xk}}", labelling("one"), configuredWeb(3, "app:1"))
	s.rest()
}

func configuredWeb(count int, image string) string {
	const sources = "{name: app, envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: credentials}}, {configMapRef: {name: extra, optional: true}}], "
	return strings.NewReplacer("{name: app, ", sources, "app:1", image).Replace(deployment(count))
}

func labelling(value string) string {
	return override("label", namedWeb, in("member2", "labelsOverrider: [{operator: add, value: {tier: "+value+"}}]"))
}

// complete makes an edit, and waits until it is stable.
func (s scope) complete(edit func()) {
	s.Helper()
	edit()
	s.must(s.tidectlRollout(nil).status(time.Hour))
}

func TestRolloutStatusNeverReportsTheRolloutBeforeAnEdit(t *testing.T) {
	edits := map[string]func(scope){
		"Deployment web":       func(s scope) { s.apply(hub, configuredWeb(3, "app:2")) },
		"ConfigMap settings":   func(s scope) { s.patch(hub, settings, `{"data":{"SANDBOX_EXIT_CODE":null,"key":"two"}}`) },
		"Secret credentials":   func(s scope) { s.patch(hub, credentials, `{"data":{"password":"bmV3"}}`) },
		"ConfigMap extra":      func(s scope) { s.apply(hub, configMap("extra", "new")) },
		"OverridePolicy label": func(s scope) { s.apply(hub, labelling("two")) },
		"OverridePolicy more":  func(s scope) { s.apply(hub, strings.Replace(labelling("two"), "name: label", "name: more", 1)) },
	}
	for edited, edit := range edits {
		t.Run(edited, func(t *testing.T) {
			s := newScope(t)
			s.releaseConfigured(canary)
			start := s.killHub()
			edit(s)
			c := s.tidectlRollout(nil)
			c.prints(c.status(time.Minute), "*: Pending\n  the hub has yet to take up an edit to "+edited+"\n*error: timed out after 1m0s*")
			start()
			c.prints(c.status(time.Hour), "*successfully rolled out\n")
			s.check(hub, webRollout, "{.status.revisions[1].outcome}: {.status.revisions[1].changes[*]}", "Stable: "+edited)
		})
	}
}

func TestRolloutStatusIsNotHeldUpByWhatIsNoEdit(t *testing.T) {
	s := newScope(t)
	s.releaseConfigured(canary)
	s.patch(hub, credentials, `{"metadata":{"finalizers":["example.com/keep"]}}`)
	s.scale(hub, web, 6)
	c := s.tidectlRollout(nil)
	c.prints(c.status(time.Second), "*: Complete\n*successfully rolled out\n")
}

func TestRolloutStatusFailsWithTheCauseAndThenFollowsTheMendingEdit(t *testing.T) {
	s := newScope(t)
	s.releaseConfigured(canary)
	s.patch(hub, settings, `{"data":{"SANDBOX_EXIT_CODE":"3"}}`)
	c := s.tidectlRollout(asTenant)
	c.prints(c.status(0), "*Progressing in stage canary*to see more: tidectl logs pod/web-* -C member1*to try it again: tidectl rollout retry deployment/web*"+
		"error: the rollout of Deployment */web has failed: rolled back to *CrashLoopBackOff*")
	s.checkWhy(hub, web, "Rollout of Deployment web", "RolledBack in stage canary", "to take the edit back: tidectl rollout undo deployment/web")
	s.checkWhy(hub, settings, "Rollout of Deployment web", "some clusters keep an earlier form of it")

	s.patch(hub, settings, `{"data":{"SANDBOX_EXIT_CODE":null,"key":"two"}}`)
	c.prints(c.status(0), "*successfully rolled out\n")
	s.checkEach(settings, "{.data.key}", "two", "two", "two")
}

func TestRolloutStatusWaitsForThePodsOfAnEditThatIsTakenBack(t *testing.T) {
	s := newScope(t)
	s.releaseConfigured(canary)
	for _, startup := range []string{"30s", "0s"} {
		s.complete(func() {
			s.patch(hub, web, `{"spec":{"template":{"metadata":{"annotations":{"sandbox.tideway.io/startup":"`+startup+`"}}}}}`)
		})
	}
	c := s.tidectlRollout(nil)
	c.prints(c.undo(""), "*")
	c.prints(c.status(20*time.Second), "*error: timed out *every cluster returns to revision *; it waits for member1, member2, member3; in member1, the copy is not ready")
	c.prints(c.status(time.Hour), "*successfully rolled out\n")
}

func TestRolloutStatusWaitsForAWorkloadThatWasJustApplied(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, evenly), deployment(3))
	if _, err := s.openRollout(s.config(hub)); !errors.Is(err, rollouts.ErrNotStaged) {
		t.Errorf("without a strategy the error is %v", err)
	}
	s.apply(hub, strategy(canary, ""), staged(policy("web", deployments, evenly)))
	c := s.tidectlRollout(nil)
	c.prints(c.status(time.Hour), "*successfully rolled out\n")
	s.awaitReady(member1, web, 1)
}

func TestWhyShowsTheStageAndNoErrorForAClusterThatWaitsItsTurn(t *testing.T) {
	s := newScope(t)
	s.stopAtApproval()
	s.rest()
	got, err := s.why(hub, web)
	const want = "*Rollout of Deployment web\n  AwaitingApproval in stage others: *to let the stage begin: tidectl rollout approve deployment/web -n *" +
		"member1 * canary * Passed * applied\n  member2 * others * Waiting * it keeps revision * until its turn\n*" +
		"Waiting for\n  the rollout: stage others waits for tidectl rollout approve\n\nNo change is scheduled.\n"
	if err != nil || !matches(got, want) {
		t.Errorf("tidectl why printed (error: %v):\n%s", err, got)
	}
}

func TestRolloutRequests(t *testing.T) {
	s := newScope(t)
	s.stopAtApproval()
	c, ctx := s.tidectlRollout(asTenant), s.Context()
	writes := s.countWrites(hub)
	c.prints(c.Approve(ctx, rolloutv1alpha1.Approval{Revision: "1"}), "error: the candidate is revision * (number 2), and not 1; *")
	c.prints(c.Approve(ctx, rolloutv1alpha1.Approval{Stage: "europe"}), `error: the rollout has no stage "europe"; it has canary, others`)
	c.prints(c.Approve(ctx, rolloutv1alpha1.Approval{Stage: "canary"}), "error: revision * has passed stage canary already")
	c.prints(c.Retry(ctx, ""), "error: revision * has not failed; its rollout is AwaitingApproval")
	c.prints(c.Resume(ctx), "error: * is not paused; *")
	if sent := writes(); len(sent) > 0 {
		t.Errorf("requests that cannot apply wrote %q", sent)
	}

	c.prints(c.Abort(ctx, ""), "Revision * is aborted, and every cluster returns to *RolledBack in stage others*")
	s.awaitEach(web, image, "app:1", "app:1", "app:1")
	c.prints(c.Abort(ctx, ""), "error: revision * is rolled back already")
	c.prints(c.Approve(ctx, rolloutv1alpha1.Approval{}), "error: revision * has failed, and takes no approval; *")

	c.prints(c.Pause(ctx), "* is paused. *")
	c.prints(c.Retry(ctx, "2"), "Revision * starts again *Paused in stage canary*to end the pause: *")
	c.prints(c.Approve(ctx, rolloutv1alpha1.Approval{}), "error: the rollout is Paused in stage canary, and waits for no approval; *")
	c.prints(c.Approve(ctx, rolloutv1alpha1.Approval{Stage: "others"}), "Stage others is approved for revision *")
	s.rest()
	s.checkEach(web, image, "app:1", "app:1", "app:1")
	c.prints(c.Resume(ctx), "* is resumed.\n*")
	c.prints(c.status(time.Hour), "*successfully rolled out\n")
	s.checkEach(web, image, "app:2", "app:2", "app:2")
	c.prints(c.Abort(ctx, ""), "error: no rollout of * is under way*")

	history, err := c.History(ctx, 0)
	s.must(err)
	c.prints(history.Print(c.out), "NUMBER *\n1 * Superseded * yes * app:1 * -\n2 * Stable * yes * app:2 * Deployment web\n")
}

func TestAnApprovalIsNotGivenToAnEditThatComesInBetween(t *testing.T) {
	s := newScope(t)
	s.stopAtApproval()
	edited := false
	c := s.tidectlRollout(func(request apiserver.Request, serve func() error) error {
		if request.IsWrite() && !edited {
			edited = true
			s.patch(hub, web, withImage("app:3"))
			s.rest()
		}
		return serve()
	})
	c.prints(c.Approve(s.Context(), rolloutv1alpha1.Approval{}), "error: an edit has just replaced revision *")
	s.rest()
	s.checkEach(web, image, "app:3", "app:1", "app:1")
}

func TestRolloutDiff(t *testing.T) {
	s := newScope(t)
	s.releaseConfigured(approvedRest)
	s.apply(hub, configuredWeb(9, "app:2"), labelling("two"))
	s.patch(hub, credentials, `{"data":{"password":"bmV3"}}`)
	c := s.tidectlRollout(nil)
	err := c.diff("", "")
	for _, unwanted := range []string{"b2xk", "bmV3", "replicas", "karmada.io", "tideway"} {
		if strings.Contains(c.out.String(), unwanted) {
			t.Errorf("the diff has %q:\n%s", unwanted, c.out)
		}
	}
	c.prints(err, "--- Deployment web, revision *\n-        image: app:1\n+        image: app:2\n*"+
		"--- Secret credentials, *\n-  password: (hidden)\n+  password: (hidden, changed)\n*--- OverridePolicy label, *tier: one\n+*tier: two\n*")

	c = s.tidectlRollout(asTenant)
	c.prints(c.diff("", ""), "from: * with app:1\nto: * with app:2\n* changes Deployment web, OverridePolicy label, Secret credentials.\n"+
		"There is no diff, since you may not read the Secrets in tideway-system, which hold the revisions.\n")
	c.prints(c.diff("7", ""), `error: * has no revision "7"; *`)
}

// runningFleetAfterWrites lets the hub act on each write of a command before the next, and notes each state that the canary gets.
func (s scope) runningFleetAfterWrites(seen *[]string) apiserver.Interceptor {
	return func(request apiserver.Request, serve func() error) error {
		err := serve()
		if request.IsWrite() {
			s.advance(5 * time.Second)
			*seen = slices.Compact(append(*seen, s.get(member1, web, image)+" "+s.get(member1, settings, "{.data.key}")))
		}
		return err
	}
}

func TestUndoWritesARevisionBackWithNoneInBetween(t *testing.T) {
	s := newScope(t)
	s.releaseConfigured(canary)
	first := s.get(hub, webRollout, "{.status.stable}")
	s.complete(func() {
		s.apply(hub, configuredWeb(6, "app:2"), configMap("settings", "two"), labelling("two"))
		s.patch(hub, web, `{"metadata":{"labels":{"release":"two"}}}`)
	})

	var seen []string
	c := s.tidectlRollout(s.runningFleetAfterWrites(&seen))
	c.prints(c.Undo(s.Context(), rollouts.UndoOptions{DryRun: true}), "Every cluster would return *Deployment web would be written back to the hub.\n")
	c.prints(c.undo(""), "Every cluster returns to revision "+first+" *OverridePolicy label is written back*ConfigMap settings is written back*"+
		"Deployment web is written back to the hub.\nThe rollout is Complete: revision "+first+" is stable\n")
	if want := []string{"app:2 two", "app:1 one"}; !slices.Equal(seen, want) {
		t.Errorf("the canary has had %q, want %q", seen, want)
	}
	s.check(hub, web, image+" "+replicas+" {.metadata.labels.release}{.metadata.tidewayNote}", "app:1 6 ")
	s.check(hub, webRollout, pausedInSpec, "")
	s.rest()
	s.checkEach(web, image+" "+replicas, "app:1 2", "app:1 2", "app:1 2")
	s.expectNoWrites()
}

func TestUndoLeavesAServerSideApplyItsFields(t *testing.T) {
	s := newScope(t)
	s.releaseConfigured(canary)
	s.complete(func() { s.applyAs("pipeline", hub, configuredWeb(3, "app:2")) })
	c := s.tidectlRollout(nil)
	c.prints(c.undo(""), "*Deployment web is written back to the hub.\nThe rollout is Complete: *")
	s.complete(func() { s.sendApply(hub, configuredWeb(3, "app:3"), client.FieldOwner("pipeline")) })
}

func TestUndoCreatesADeletedDependencyAgainAndKeepsAPause(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, ""), staged(policy("web", deployments, withDeps+evenly)), configMap("settings", "one"), mounting(deployment(3), "settings"))
	s.complete(func() {
		s.apply(hub, configMap("renamed", "two"), mounting(deployment(3), "renamed"))
		s.kubectl(hub, "delete", settings)
	})
	s.rest()
	tenant := s.tidectlRollout(asTenant)
	tenant.prints(tenant.undo("1"), "error: the hub refuses: *needs ConfigMap settings, which the hub no longer has; *you may not read the Secrets*")
	s.check(hub, webRollout, "{.spec.undo}", "")

	c := s.tidectlRollout(nil)
	c.prints(c.Pause(s.Context()), "*")
	c.prints(c.undo("1"), "ConfigMap settings is created again on the hub.\nEvery cluster returns *The rollout is Complete: *")
	s.check(hub, webRollout, pausedInSpec, "true")
	s.rest()
	s.checkEach(settings, "{.data.key}", "one", "one", "one")
	s.check(member1, web, "{.spec.template.spec.containers[0].envFrom[0].configMapRef.name}", "settings")
}

func TestUndoLeavesTheHubAloneWhereItMust(t *testing.T) {
	mayNotWrite := func(request apiserver.Request, serve func() error) error {
		if request.GroupKind.Kind == "Deployment" && request.Verb == apiserver.Patch {
			return apierrors.NewForbidden(schema.GroupResource{Resource: "deployments"}, request.Name, errors.New("no such right"))
		}
		return serve()
	}
	for reason, c := range map[string]struct {
		edit      func(scope)
		intercept apiserver.Interceptor
		options   rollouts.UndoOptions
	}{
		"--members-only is given":                      {options: rollouts.UndoOptions{MembersOnly: true}},
		"you may not read the Secrets":                 {intercept: asTenant},
		"the hub refuses the write of Deployment web:": {intercept: mayNotWrite},
		"Helm manages Deployment web":                  {edit: func(s scope) { s.patch(hub, web, `{"metadata":{"annotations":{"meta.helm.sh/release-name":"shop"}}}`) }},
		"ConfigMap settings differs, and api-deployment needs it too": {edit: func(s scope) {
			s.apply(hub, strings.ReplaceAll(mounting(deployment(3), "settings"), "web", "api"))
		}},
		"ConfigMap extra is no part":                   {edit: func(s scope) { s.apply(hub, configMap("extra", "new")) }},
		"OverridePolicy more is no part":               {edit: func(s scope) { s.apply(hub, strings.Replace(labelling("two"), "name: label", "name: more", 1)) }},
		"OverridePolicy label differs, and may select": {edit: func(s scope) { s.apply(hub, strings.Replace(labelling("two"), namedWeb, deployments, 1)) }},
	} {
		t.Run(reason, func(t *testing.T) {
			s := newScope(t)
			s.releaseConfigured(canary)
			s.complete(func() {
				s.apply(hub, configuredWeb(3, "app:2"), configMap("settings", "two"))
				if c.edit != nil {
					c.edit(s)
				}
			})
			command := s.tidectlRollout(c.intercept)
			command.prints(command.Undo(s.Context(), c.options), "Every cluster returns *The hub's objects still have revision *, since "+reason+"*")
			s.awaitEach(web, image, "app:1", "app:1", "app:1")
			s.check(hub, web, image, "app:2")
			s.check(hub, settings, "{.data.key}", "two")
			s.check(hub, webRollout, phase+pausedInSpec, "RolledBack")
		})
	}
}

func TestUndoBlocksARevisionThatIsOnlyPartlyWrittenBack(t *testing.T) {
	s := newScope(t)
	s.releaseConfigured(canary)
	s.complete(func() { s.apply(hub, configuredWeb(3, "app:2"), configMap("settings", "two")) })
	c := s.tidectlRollout(func(request apiserver.Request, serve func() error) error {
		if request.GroupKind.Kind == "Deployment" && request.IsWrite() {
			return apierrors.NewServiceUnavailable("not now")
		}
		return serve()
	})
	c.prints(c.undo(""), "*Only a part is written back. *error: *not now")
	s.rest()
	s.check(hub, webRollout, phase+pausedInSpec, "RolledBack")
	s.checkEach(web, image, "app:1", "app:1", "app:1")

	c = s.tidectlRollout(nil)
	c.prints(c.undo(""), "*Deployment web is written back to the hub.\nThe rollout is Complete: *")
}

func TestUndoLeavesNoPauseIfTheHubIsDown(t *testing.T) {
	s := newScope(t)
	s.stopAtApproval()
	s.killHub()
	c := s.tidectlRollout(nil)
	c.prints(c.undo(""), "error: nothing is undone, *check that tideway hub is running")
	s.check(hub, webRollout, pausedInSpec+"{.spec.undo}", "")
	s.check(hub, web, image, "app:2")
}
