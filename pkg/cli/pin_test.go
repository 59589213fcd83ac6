package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

const shopWeb = "{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web, labels: {app: web}}, spec: {replicas: 9}}"

// serveIdleHub serves a hub without controllers. It returns a function that makes a command's arguments.
func serveIdleHub(t *testing.T, objects ...string) (args func(string) []string) {
	hub, kubeconfig := serveHub(t)
	for _, document := range append([]string{"{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"}, objects...) {
		if _, err := hub.Writer("test").Create(build.Object(document)); err != nil {
			t.Fatal(err)
		}
	}
	return func(text string) []string {
		words := strings.Fields(text)
		return append([]string{words[0], "--kubeconfig", kubeconfig}, words[1:]...)
	}
}

func TestBadInputToPinAndFreezeGetsAClearAnswerAndStoresNothing(t *testing.T) {
	args := serveIdleHub(t, shopWeb, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: settings}}",
		`{apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA, metadata: {namespace: shop, name: cpu},
			spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	for command, want := range map[string]string{
		"pin -n shop deployment/web 5":                            "a pin needs an end",
		"pin -n shop deployment/web 5 --for 0":                    "a pin lasts at least 1s; to end one, use tidectl unpin",
		"pin -n shop deployment/web 5 --for -1h":                  "is no duration",
		"pin -n shop deployment/web 5 --for 2":                    "is no duration",
		"pin -n shop deployment/web -5 --for 1h":                  `the count is "-5"; it must be a whole number from 0`,
		"pin -n shop deployment/web -50 --for 1h":                 `the count is "-50"`,
		"pin -n shop --for 1h -- deployment/web -5":               `the count is "-5"`,
		"pin -n shop deployment/web 1.5 --for 1h":                 `the count is "1.5"`,
		"pin -n shop deployment/web 3000000000 --for 1h":          `the count is "3000000000"`,
		"pin -n shop deployment/web 5 --for 1h -x":                "unknown shorthand flag: 'x' in -x; see 'tidectl pin --help'",
		"pin -n shop deployment/web --for 1h":                     "give KIND/NAME and a count",
		"pin -n shop web 5 --for 1h":                              "must have the form KIND/NAME",
		"pin -n shop deployment/wbe 5 --for 1h":                   `there is no Deployment "wbe" in namespace shop`,
		"pin -n shpo deployment/web 5 --for 1h":                   `there is no Deployment "web" in namespace shpo`,
		"pin -n shop gadget/web 5 --for 1h":                       `no kind "gadget"`,
		"pin -n shop configmap/settings 5 --for 1h":               "has no replica count",
		"pin -n shop federatedhpa/cpu 5 --for 1h":                 "is an autoscaler; name its workload, deployment/web",
		"pin -n shop deployment/web 5 --for 1h -o yaml":           "goes with --dry-run",
		"unpin -n shop deployment/wbe":                            `there is no Deployment "wbe"`,
		"freeze -n shop":                                          "a freeze needs an end",
		"freeze -n shop --for 0s":                                 "use tidectl thaw",
		"freeze -n shpo --for 1h":                                 `there is no namespace "shpo"`,
		"freeze --namespace= --for 1h":                            "-n is empty",
		"freeze -n shop -A --for 1h":                              "not both",
		"freeze shop --for 1h":                                    "name a namespace with -n",
		"thaw -n shpo":                                            `there is no namespace "shpo"`,
		"freeze -A --for 1h --reason " + strings.Repeat("é", 257): "--reason has 257 characters, and may have 256",
	} {
		refuses(t, want, args(command)...)
	}
	prints(t, "Deployment shop/web is not pinned.", args("unpin -n shop deployment/web")...)
	prints(t, "The fleet has no freeze of its own.", args("thaw -A")...)
}

func TestADryRunPrintsWhatGitCanHold(t *testing.T) {
	args := serveIdleHub(t, shopWeb)
	began := time.Now()
	text := prints(t, "apiVersion: scaling.tideway.io/v1alpha1\nkind: ScalingPin\nmetadata:\n  name: web\n  namespace: shop\nspec:\n  reason: launch\n  replicas: 0\n"+
		"  scaleTargetRef:\n    apiVersion: apps/v1\n    kind: Deployment\n    name: web\n  until: *", args("pin -n shop deployment/web 0 --for 2d --reason launch --dry-run -o yaml")...)
	var pin scalingv1alpha1.ScalingPin
	if err := yaml.UnmarshalStrict([]byte(text), &pin); err != nil {
		t.Fatal(err)
	}
	if start := pin.Spec.Until.Add(-48 * time.Hour); start.Before(began) || start.After(time.Now().Add(time.Second)) {
		t.Errorf("it ends at %s, want two days from now", pin.Spec.Until)
	}
	prints(t, "*kind: ClusterScalingFreeze\nmetadata:\n  name: freeze\nspec:\n  stops: All\n  until: *", args("freeze -A --all --for 1h --dry-run")...)
	prints(t, "Deployment shop/web is not pinned.", args("unpin -n shop deployment/web")...)
	prints(t, "The fleet has no freeze of its own.", args("thaw -A")...)
}

func TestScaleWarnsOnStandardErrorAndStillScales(t *testing.T) {
	args := serveIdleHub(t, shopWeb, `{apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA, metadata: {namespace: shop, name: cpu},
		spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	for _, naming := range []string{"deployment/web", "deployment -l app=web", "deployments --all", "-f " + savedAs(t, "web.yaml", "---\n"+shopWeb)} {
		streams, _, out, errOut := genericiooptions.NewTestIOStreams()
		root := &cobra.Command{SilenceErrors: true, SilenceUsage: true}
		root.AddCommand(kubectlCommands(streams)...)
		root.SetArgs(args("scale -n shop --replicas 50 --cache-dir " + t.TempDir() + " " + naming))
		const want = "Warning: Deployment shop/web: FederatedHPA cpu sizes it between 1 and 9, and will change the count again.\n" +
			"To have 50 now: tidectl pin deployment/web 50 --for 1h -n shop\n"
		if err := root.ExecuteContext(t.Context()); err != nil || out.String() != "deployment.apps/web scaled\n" || errOut.String() != want {
			t.Errorf("scale %s printed %q and warned %q (error: %v)", naming, out, errOut, err)
		}
	}
}

func TestPlanNotesPinsAndFreezesAndSendsThemNowhere(t *testing.T) {
	const object = `{apiVersion: scaling.tideway.io/v1alpha1, kind: %s, metadata: {name: launch}, spec: {until: "2099-01-01T00:00:00Z"%s}}`
	output := prints(t, "*ScalingPin default/launch sets its workload's count until it expires*ScalingFreeze default/launch changes no count now*ClusterScalingFreeze launch changes no count now*",
		planWithout(t, "", fmt.Sprintf(object, "ScalingPin", ", replicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}"),
			fmt.Sprintf(object, "ScalingFreeze", ""), fmt.Sprintf(object, "ClusterScalingFreeze", ""))...)
	if strings.Contains(output, "launch\n  + ") {
		t.Errorf("a member is to get one:\n%s", output)
	}
}
