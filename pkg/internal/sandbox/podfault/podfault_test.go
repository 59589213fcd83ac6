package podfault

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestOf(t *testing.T) {
	stored := map[string]string{"ConfigMap/bad": "3", "Secret/bad": "4\n", "ConfigMap/mended": "0"}
	lookup := func(kind, name string) string { return stored[kind+"/"+name] }
	const refuses = "metadata: {annotations: {" + StatusAnnotation + `: "500"}}` + "\n"
	for name, test := range map[string]struct {
		pod  string
		want Fault
	}{
		"a plain pod":              {`spec: {containers: [{name: a, image: "web:1"}]}`, Fault{}},
		"a missing tag":            {`spec: {containers: [{name: a, image: "web:1"}, {name: b, image: "r:5000/web:2-missing"}]}`, Fault{ImageMissing, "b", 0}},
		"only the tag counts":      {`spec: {containers: [{name: a, image: "r:5000/missing"}]}`, Fault{}},
		"a variable":               {`spec: {containers: [{name: a, env: [{name: SANDBOX_EXIT_CODE, value: "2"}]}]}`, Fault{Crashes, "a", 2}},
		"a ConfigMap's variables":  {`spec: {containers: [{name: a, envFrom: [{configMapRef: {name: bad}}]}]}`, Fault{Crashes, "a", 3}},
		"the code zero":            {`spec: {containers: [{name: a, envFrom: [{configMapRef: {name: mended}}]}]}`, Fault{}},
		"a mounted Secret":         {`spec: {containers: [{name: a, volumeMounts: [{name: v}]}], volumes: [{name: v, secret: {secretName: bad}}]}`, Fault{Crashes, "a", 4}},
		"a volume that is unused":  {`spec: {containers: [{name: a}], volumes: [{name: v, secret: {secretName: bad}}]}`, Fault{}},
		"a probe that is refused":  {refuses + `spec: {containers: [{name: a, readinessProbe: {httpGet: {port: 80}}}]}`, Fault{ProbeFails, "a", 0}},
		"refusals without a probe": {refuses + `spec: {containers: [{name: a}]}`, Fault{}},
	} {
		t.Run(name, func(t *testing.T) {
			var pod corev1.Pod
			if err := yaml.UnmarshalStrict([]byte(test.pod), &pod); err != nil {
				t.Fatal(err)
			}
			if got := Of(pod.Annotations, pod.Spec, lookup); got != test.want {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
		})
	}
}
