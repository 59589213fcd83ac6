package render

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tideway-io/tideway/pkg/version"
)

func podOf(plane Plane, part Part) corev1.PodTemplateSpec {
	components := plane.Components(nil, nil)
	i := slices.IndexFunc(components, func(c Component) bool { return c.Part == part })
	return components[i].Workload.(*appsv1.Deployment).Spec.Template
}

func TestWhoGetsAggregatedAPIs(t *testing.T) {
	for name, c := range map[string]struct {
		spec             string
		frontProxy, flag bool
	}{
		"by default":                       {"", true, true},
		"with other flags":                 {"apiServer: {extraArgs: [--v=2]}, hub: {extraArgs: [--cluster-api]}", true, true},
		"a later release":                  {"version: v999.0.0", true, true},
		"this release from a mirror":       {`hub: {image: "mirror.example:5000/tideway:` + version.String() + `@sha256:abc"}`, true, true},
		"an earlier release":               {"version: v0.0.0-0", true, false},
		"an earlier image":                 {`version: v999.0.0, hub: {image: "tideway:v0.0.0-0"}`, true, false},
		"an image of no known release":     {`hub: {image: "mirror.example:5000/tideway"}`, true, false},
		"turned off":                       {"hub: {extraArgs: [--aggregated-apis=false]}", true, false},
		"without the webhook":              {"hub: {extraArgs: [--webhook-url=]}", true, false},
		"routing to endpoints":             {"apiServer: {extraArgs: [--enable-aggregator-routing=true]}", true, false},
		"the user's authenticating proxy":  {"apiServer: {extraArgs: [--requestheader-client-ca-file=/own]}", false, false},
		"the user's certificate for proxy": {"apiServer: {extraArgs: [--proxy-client-cert-file=/own]}", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			plane := planeWith(t, c.spec)
			server, hub := podOf(plane, APIServer).Spec.Containers[0].Command, podOf(plane, Hub).Spec.Containers[0].Command
			for _, flag := range []string{"--requestheader-client-ca-file=" + pkiDir + FrontProxyCA, "--requestheader-allowed-names=" + FrontProxyName, "--proxy-client-cert-file=" + pkiDir + FrontProxyCert} {
				if slices.Contains(server, flag) != c.frontProxy {
					t.Errorf("want %s: %t, in %q", flag, c.frontProxy, server)
				}
			}
			if slices.Contains(hub, "--aggregated-apis") != c.flag {
				t.Errorf("want --aggregated-apis: %t, in %q", c.flag, hub)
			}
		})
	}
}

func TestAHubThatMayLackTheFlagGetsAVariable(t *testing.T) {
	for spec, want := range map[string]bool{
		"version: v0.0.0-0": true, "hub: {image: own}": true, "hub: {image: own}, apiServer: {extraArgs: [--proxy-client-cert-file=/own]}": false,
	} {
		if env := podOf(planeWith(t, spec), Hub).Spec.Containers[0].Env; slices.Contains(env, aggregationVariable) != want {
			t.Errorf("with %q, the hub has %v", spec, env)
		}
	}
}

func TestTheHubsServiceLeadsToEveryPodUntilItStops(t *testing.T) {
	plane := planeWith(t, "")
	pod := podOf(plane, Hub)
	var selector map[string]string
	for _, object := range plane.Support() {
		if service, is := object.(*corev1.Service); is && service.Name == plane.NameOf(Hub) {
			selector = service.Spec.Selector
		}
	}
	if len(selector) == 0 || !labels.SelectorFromSet(selector).Matches(labels.Set(pod.Labels)) {
		t.Errorf("the Service selects %v, and a standby has the labels %v", selector, pod.Labels)
	}
	if lifecycle := pod.Spec.Containers[0].Lifecycle; lifecycle == nil || lifecycle.PreStop.Sleep.Seconds == 0 {
		t.Error("a pod stops before the Service has dropped it")
	}
}
