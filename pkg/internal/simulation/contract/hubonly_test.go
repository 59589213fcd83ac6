package contract

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/defaulted"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func service(spec string) object {
	return parse(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {%s}}`, spec)
}

func field(o object, path ...string) any { return defaulted.Path(path).In(o.Object) }

var allocatedInService = []string{"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "nodePort", "healthCheckNodePort"}

// The two namespaces share one range of node ports, so a copy with the hub's would be refused.
func TestAServiceLeavesWhatTheHubAllocatedOnTheHub(t *testing.T) {
	for name, write := range writers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPair(t)
			const balanced = "type: LoadBalancer, externalTrafficPolicy: Local, selector: {app: web}, "
			web := service(balanced + "ports: [{port: 80}]")
			write(p.hub, web)
			first := p.deliver(web)
			p.hub.equal("what a new copy is sent", sent(first, allocatedInService...), []string(nil))

			write(p.hub, service(balanced+"ports: [{port: 81}]"))
			p.hub.equal("what an edit sends", sent(p.deliver(web), allocatedInService...), []string(nil))

			p.hub.must(p.hub.patchAs(types.JSONPatchType, web, `[{"op": "replace", "path": "/spec/ports/0/port", "value": 82}]`))
			patched := p.deliver(web)
			p.hub.equal("what a patch of the port sends", sent(patched, allocatedInService...), []string(nil))
			p.hub.equal("the port", field(patched, "spec", "ports", "0", "port"), int64(82))

			// The hub has this family already, and only an apply can say that it is now the user's.
			write(p.hub, service(balanced+"ipFamilyPolicy: PreferDualStack, ipFamilies: [IPv4], ports: [{port: 82}]"))
			want := []string{"ipFamilies", "ipFamilyPolicy"}
			if name == "create and replace" {
				want = want[1:]
			}
			last := p.deliver(web)
			p.hub.equal("what the user wrote", sent(last, allocatedInService...), want)
			p.hub.equal("the policy", last.at("spec.ipFamilyPolicy"), "PreferDualStack")
			p.hub.equal("the member's address", last.at("spec.clusterIP"), first.at("spec.clusterIP"))
		})
	}
}

func TestAServiceIsSentTheFamilyThatTheUserChose(t *testing.T) {
	for name, write := range writers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPair(t)
			web := service("ipFamilyPolicy: PreferDualStack, ipFamilies: [IPv6], selector: {app: web}, ports: [{port: 80}]")
			write(p.hub, web)
			m, err := render.Render(render.Source{Template: p.cached(web)}, render.Share{})
			p.hub.check(err)
			p.hub.equal("the families that a member with only IPv6 would be sent", parse("%s", m.JSON()).at("spec.ipFamilies"), []any{"IPv6"})

			first := p.deliver(web)
			p.hub.equal("the families in a member that has both", first.at("spec.ipFamilies"), []any{"IPv6", "IPv4"})
			p.hub.must(p.hub.patch(web, `{"metadata": {"labels": {"edit": "a"}}}`))
			p.hub.equal("the spec after an edit", p.deliver(web).at("spec"), first.at("spec"))
		})
	}
}

// asEarlierRelease writes a copy with all that the template has, but for some fields.
func (p *pair) asEarlierRelease(o object, leftOut ...defaulted.Path) object {
	p.Helper()
	whole := p.inMember(object{render.Portable(p.cached(o))})
	defaulted.Remove(whole.Object, leftOut)
	whole.SetLabels(map[string]string{"karmada.io/managed": "true"})
	whole.SetAnnotations(map[string]string{render.HubAnnotation: hubIdentity, render.HashAnnotation: "earlier.earlier"})
	return p.member.must(p.member.apply(whole))
}

func TestAServiceThatWasSentTheHubsFamiliesKeepsItsAddresses(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	web := service("type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30011, ports: [{port: 80}]")
	applyServerSide(p.hub, web)
	before := p.asEarlierRelease(web, defaulted.Path{"spec", "healthCheckNodePort"})
	after := p.deliver(web)
	p.hub.equal("the spec", after.at("spec"), before.at("spec"))
	p.hub.equal("the families that are still sent", sent(after, "ipFamilies", "ipFamilyPolicy"), []string(nil))
}

// withDefault has an object of a cluster-wide kind for as long as a function runs.
func (p *pair) withDefault(class object, probe object, path string, run func()) {
	p.Helper()
	resource, _ := meta.UnsafeGuessKindToResource(class.GroupVersionKind())
	classes := p.hub.dynamic.Resource(resource)
	admissionSets := func(want bool) {
		p.hub.eventually("admission has seen the "+class.GetKind(), func() bool {
			tried, err := p.hub.like(probe).Create(p.Context(), probe.with("metadata.name", "probe").Unstructured, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return err == nil && (object{tried}.at(path) != nil) == want
		})
	}
	p.hub.must(classes.Create(p.Context(), class.Unstructured, metav1.CreateOptions{}))
	admissionSets(true)
	run()
	p.hub.check(classes.Delete(p.Context(), class.GetName(), metav1.DeleteOptions{}))
	admissionSets(false)
}

// It is not parallel, because a default class is one for the whole server.
func TestTheHubsDefaultClassesStayOnTheHub(t *testing.T) {
	for _, c := range []struct{ class, manifest, path string }{
		{`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: hubs, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: test.example/a}`,
			`{apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, "spec.storageClassName"},
		{`{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: hubs, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}, spec: {controller: test.example/a}}`,
			`{apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}`, "spec.ingressClassName"},
		{`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: hubs}, value: 7, globalDefault: true}`,
			`{apiVersion: v1, kind: Pod, spec: {containers: [{name: web, image: web}]}}`, "spec.priorityClassName"},
	} {
		p, manifest := newPair(t), parse("%s", c.manifest)
		applied, created := manifest.with("metadata.name", "applied"), manifest.with("metadata.name", "created")
		chosen, earlier := manifest.with("metadata.name", "chosen").with(c.path, "hubs"), manifest.with("metadata.name", "earlier")
		p.withDefault(parse("%s", c.class), manifest, c.path, func() {
			applyServerSide(p.hub, applied)
			createOrReplace(p.hub, created)
			createOrReplace(p.hub, chosen)
			applyClientSide(p.hub, earlier)
			p.asEarlierRelease(earlier)
			name := c.path[len("spec."):]
			p.hub.equal("what is sent of a class that the user named", sent(p.deliver(chosen), name), []string{name})
		})
		for _, o := range []object{applied, created} {
			p.hub.equal(c.path+" of a new copy", p.deliver(o).at(c.path), nil)
		}
		for _, label := range []string{"a", "b"} {
			p.hub.must(p.hub.patch(earlier, fmt.Sprintf(`{"metadata": {"labels": {"edit": %q}}}`, label)))
			p.hub.equal(c.path+" of a copy that had it", p.deliver(earlier).at(c.path), "hubs")
		}
	}
}

func TestAPodLeavesWhatAdmissionAddedOnTheHub(t *testing.T) {
	for name, write := range writers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPair(t)
			p.hub.must(p.hub.create(parse(`{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, default: {memory: 1Gi}}]}}`)))
			pod := parse(`{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {tolerations: [{key: mine, operator: Exists}],
				containers: [{name: web, image: "web:1", resources: {limits: {cpu: 1}}}, {name: helper, image: "helper:1"}]}}`)
			write(p.hub, pod)
			template := object{p.cached(pod)}
			p.hub.equal("the hub's limit", field(template, "spec", "containers", "1", "resources", "limits", "memory"), "1Gi")
			m, err := render.Render(render.Source{Template: template.Unstructured}, render.Share{})
			p.hub.check(err)
			for _, want := range []string{"spec.tolerations[1]", "spec.tolerations[2]"} {
				if !slices.ContainsFunc(m.HubOnly.Paths(), func(path defaulted.Path) bool { return path.String() == want }) {
					t.Errorf("%s is not among %s", want, m.HubOnly)
				}
			}

			copied := p.deliver(pod)
			p.hub.equal("what is sent", sent(copied, "cpu", "memory", "priority", "preemptionPolicy", "kubernetes.io/limit-ranger"), []string{"cpu"})
			p.hub.equal("the user's toleration", field(copied, "spec", "tolerations", "0", "key"), "mine")

			// Something in the member adds to a list that we own whole, and that may lose nothing.
			p.member.must(p.member.patchAs(types.JSONPatchType, copied, `[{"op": "add", "path": "/spec/tolerations/-", "value": {"key": "theirs", "operator": "Exists"}}]`))
			p.hub.must(p.hub.patchAs(types.JSONPatchType, pod, `[{"op": "replace", "path": "/spec/containers/0/image", "value": "web:2"}]`))
			p.hub.equal("the image after an edit", field(p.deliver(pod), "spec", "containers", "0", "image"), "web:2")
		})
	}
}

func TestADaemonSetKeepsItsOwnTemplateGeneration(t *testing.T) {
	t.Parallel()
	p, set := newPair(t), workload("DaemonSet")
	createOrReplace(p.hub, set)
	createOrReplace(p.hub, workload("DaemonSet", `{name: web, image: "web:2"}`))
	p.hub.equal("the generation of the copy's pod template", p.deliver(set).GetAnnotations()["deprecated.daemonset.template.generation"], "1")
}

// A new server holds nothing that a user wrote, so no policy may select any of it but by name.
func TestAllThatAServerMakesIsTheHubsOwn(t *testing.T) {
	c := &cluster{T: t, clients: realClients}
	lists, err := c.typed.Discovery().ServerPreferredResources()
	c.check(err)
	checked := 0
	for _, list := range lists {
		for _, r := range list.APIResources {
			gvk := schema.FromAPIVersionAndKind(list.GroupVersion, r.Kind)
			isCustom := strings.Contains(gvk.Group, ".") && !strings.HasSuffix(gvk.Group, ".k8s.io")
			if isCustom || !slices.Contains(r.Verbs, "watch") {
				continue
			}
			found, err := c.dynamic.Resource(gvk.GroupVersion().WithResource(r.Name)).List(t.Context(), metav1.ListOptions{})
			c.check(err)
			for i := range found.Items {
				item := &found.Items[i]
				if isFromATest(item) {
					continue
				}
				seen := policy.TemplateOf(templates.Trim(model.Kind{GVK: gvk}, item), model.Kind{GVK: gvk})
				if checked++; !seen.HubsOwn && !policy.DefaultSkip().Template(seen) {
					t.Errorf("a policy for its kind would select %s", model.RefOf(item))
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d objects were looked at", checked)
	}
}

func isFromATest(item *unstructured.Unstructured) bool {
	var number int
	inTests := func(name string) bool { _, err := fmt.Sscanf(name, "test-%d", &number); return err == nil }
	isDefaultAccount := item.GetKind() == "ServiceAccount" && item.GetName() == "default"
	group, _ := object{item}.at("spec.group").(string)
	return inTests(item.GetName()) || inTests(item.GetNamespace()) && !isDefaultAccount || inTests(group)
}
