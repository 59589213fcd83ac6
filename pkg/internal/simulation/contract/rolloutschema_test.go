package contract

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// offer has the server judge a spec. If that is accepted, it decodes the result into typed, as the hub's watch would.
func offer[T client.Object](c *cluster, kind, spec string, typed T) error {
	c.Helper()
	object := build.Object(fmt.Sprintf("{apiVersion: rollout.tideway.io/v1alpha1, kind: %s, metadata: {namespace: %s, name: %[2]s}, spec: %s}", kind, c.namespace, spec))
	if err := c.controller.Create(c.Context(), object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
		return err
	}
	text, err := object.MarshalJSON()
	c.check(err)
	if err := json.Unmarshal(text, typed); err != nil {
		c.Errorf("the %s %s is accepted, and would break a watch: %v", kind, spec, err)
	}
	return nil
}

func TestAStrategysDefaults(t *testing.T) {
	onBoth(t, func(c *cluster) {
		for _, kind := range []string{ownStrategy, clusterStrategy} {
			var stored rolloutv1alpha1.RolloutStrategy
			c.check(offer(c, kind, "{stages: [{name: canary}]}", &stored))
			c.equal(kind, stored.Spec, rolloutv1alpha1.StrategySpec{
				Stages:   []rolloutv1alpha1.Stage{{Name: "canary", MaxConcurrent: new(intstr.FromInt32(1))}},
				Deadline: &metav1.Duration{Duration: 15 * time.Minute}, OnFailure: rolloutv1alpha1.OnFailurePause,
				RestartOnConfigChange: new(true), RevisionHistoryLimit: new(int32(2)),
			})
		}
	})
}

func TestAStrategyWithEveryFieldIsAccepted(t *testing.T) {
	c := onReal(t)
	var stored rolloutv1alpha1.RolloutStrategy
	c.check(offer(c, ownStrategy, `{stages: [
		{name: canary, clusters: {clusterNames: [east]}, soak: 10m},
		{name: europe, clusters: {labelSelector: {matchLabels: {area: eu}}}, maxConcurrent: 25%, approval: true, conditions: [SmokeTested]}],
		deadline: 15m, maxFailed: 0, maxSkipped: 0, onFailure: Rollback, restartOnConfigChange: true, revisionHistoryLimit: 0}`, &stored))
	c.equal("the soak", stored.Spec.Stages[0].Soak.Duration, 10*time.Minute)
	c.equal("the share", stored.Spec.Stages[1].MaxConcurrent.String(), "25%")
	c.equal("the limit", *stored.Spec.RevisionHistoryLimit, int32(0))
}

func TestWhatAStrategyMayHave(t *testing.T) {
	c := onReal(t)
	// Each format has one value, which the field named by the key takes.
	for field, row := range map[string]struct{ format, accepted, refused string }{
		"deadline": {"{deadline: %s}", `90s 1h30m 1.5h 1ns +5m .5s 1µs 2562047h`, `0s "0" -1s 1d 1w "15" 15 "" 1e3s 1H "1h\x20" PT5M 2562048h 99999999999999999999s`},
		"soak":     {"{stages: [{name: a, soak: %s}]}", `0s "0" 10m 2562047h`, `-1s 1d "10" 10 "" soon 2562048h`},
		"maxConcurrent": {
			"{stages: [{name: a, maxConcurrent: %s}]}", `1 100000 1% 25% 100%`,
			`0 -1 100001 2147483648 4294967297 1.5 0% 101% 05% 2.5% "5" "%" "" "5%\n" all true`,
		},
		"name":                 {"{stages: [{name: %s}]}", `a Canary eu-1.b_c rest ` + strings.Repeat("a", 63), `"" -a a- a/b "a\x20b" "a\n" "\e[31m" ` + strings.Repeat("a", 64)},
		"stages[1]":            {"{stages: [{name: a}, {name: %s}]}", `b`, `a`},
		"conditions":           {"{stages: [{name: a, conditions: [%s]}]}", `Ready A,B`, `"" A,A`},
		"maxFailed":            {"{maxFailed: %s}", `0 2147483647`, `-1 2147483648 4294967296 1.5 10%`},
		"maxSkipped":           {"{maxSkipped: %s}", `0 2147483647`, `-1 2147483648 4294967296 1.5 10%`},
		"onFailure":            {"{onFailure: %s}", `Pause Rollback`, `rollback Continue ""`},
		"revisionHistoryLimit": {"{revisionHistoryLimit: %s}", `0 10`, `-1 11`},
	} {
		for _, kind := range []string{ownStrategy, clusterStrategy} {
			try := func(value string) error {
				return offer(c, kind, fmt.Sprintf(row.format, value), &rolloutv1alpha1.RolloutStrategy{})
			}
			for value := range strings.FieldsSeq(row.accepted) {
				if err := try(value); err != nil {
					t.Errorf("%s %s is refused: %v", field, value, err)
				}
			}
			for value := range strings.FieldsSeq(row.refused) {
				if err := try(value); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), field) {
					t.Errorf("%s %s gives %v, want a refusal that names the field", field, value, err)
				}
			}
		}
	}
}

func TestADurationInDaysIsRefusedWithAnExample(t *testing.T) {
	c := onReal(t)
	for _, spec := range []string{"{deadline: 1d}", "{stages: [{name: a, soak: 1d}]}"} {
		if err := offer(c, ownStrategy, spec, &rolloutv1alpha1.RolloutStrategy{}); !strings.Contains(fmt.Sprint(err), "such as 90s") {
			t.Errorf("%s gives %v", spec, err)
		}
	}
}

func TestWhatAStagedRolloutMayAsk(t *testing.T) {
	c := onReal(t)
	for spec, accepted := range map[string]bool{
		"null": true, "{paused: true, abort: a, retry: a, undo: {revision: a, to: b}, approved: [{revision: a, stage: b, untested: true}]}": true,
		"{approved: [{stage: b}]}": false, `{approved: [{revision: a, stage: ""}]}`: false, "{approved: [null]}": false,
		"{undo: {to: b}}": false, "{abort: true}": false, "{abort: 1234567890}": false, "{paused: later}": false,
	} {
		if err := offer(c, rolloutv1alpha1.StagedRolloutKind, spec, &rolloutv1alpha1.StagedRollout{}); (err == nil) != accepted {
			t.Errorf("%s gives %v; it should be accepted: %t", spec, err, accepted)
		}
	}
}

func TestAStagedRolloutsSpecOutlastsItsRemoval(t *testing.T) {
	c := onReal(t)
	stored := c.stagedRollout("apps/v1", "Deployment", ownStrategy)
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(rolloutv1alpha1.GroupVersion.WithKind(rolloutv1alpha1.StagedRolloutKind))
	c.check(c.controller.Get(t.Context(), client.ObjectKeyFromObject(stored), object))
	delete(object.Object, "spec")
	c.check(c.controller.Update(t.Context(), object))
	_, hasSpec := object.Object["spec"] // the admission policy reads it
	c.equal("whether it has a spec", hasSpec, true)
}
