package webhook

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
)

func TestRulesAreRefusedIfTheirRecordDoesNotFit(t *testing.T) {
	for count, refusal := range map[int]string{
		2000: "",
		2600: "spec.rules: Invalid value: the record of these 2600 rules does not fit",
	} {
		var object autoscalingv1alpha1.CronFederatedHPA
		for i := range count {
			longestName := fmt.Sprintf("r%031d", i)
			object.Spec.Rules = append(object.Spec.Rules, autoscalingv1alpha1.CronFederatedHPARule{Name: longestName, Schedule: "@daily", TargetReplicas: new(int32(1))})
		}
		encoded, err := json.Marshal(object)
		if err != nil {
			t.Fatal(err)
		}
		var request admission.Request
		request.Kind.Group, request.Kind.Kind = autoscalingv1alpha1.GroupVersion.Group, "CronFederatedHPA"
		request.Object.Raw = encoded

		response := reviewer{}.Handle(t.Context(), request)
		if response.Allowed != (refusal == "") || !strings.Contains(response.Result.Message, refusal) {
			t.Errorf("%d rules: allowed is %t, with the message %q", count, response.Allowed, response.Result.Message)
		}
	}
}
