package dispatch

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestAdmissionRulesThatSeeADeployment(t *testing.T) {
	for rule, want := range map[string]bool{
		"apiGroups: [apps], operations: [CREATE, UPDATE], resources: [statefulsets, deployments]": true,
		`apiGroups: ["*"], operations: ["*"], resources: ["*"]`:                                   true,
		`apiGroups: [apps], operations: [UPDATE], resources: ["*/*"]`:                             true,
		"apiGroups: [apps], operations: [UPDATE], resources: [deployments/scale]":                 true,
		"apiGroups: [apps], operations: [CREATE, DELETE], resources: [deployments]":               false,
		"apiGroups: [apps], operations: [UPDATE], resources: [statefulsets]":                      false,
		`apiGroups: [""], operations: [UPDATE], resources: ["*"]`:                                 false,
	} {
		for _, fields := range []string{"webhooks: [{name: none}, {rules: [{" + rule + "}]}]", "spec: {matchConstraints: {resourceRules: [{" + rule + "}]}}"} {
			rules := admissionRulesOf(build.Object("{apiVersion: v1, kind: Any, " + fields + "}"))
			if got := rules.see(schema.GroupResource{Group: "apps", Resource: "deployments"}); got != want {
				t.Errorf("%s sees it: %t, want %t", fields, got, want)
			}
		}
	}
}
