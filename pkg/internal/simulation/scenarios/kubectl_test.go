package scenarios

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/polymorphichelpers"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/builtin"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

func (s scope) user(c *cluster) apiserver.Writer { return s.server(c).Writer(fleet.UserName) }

// apply is a forced server-side apply of documents, in which $NS stands for the namespace. No schema is checked.
func (s scope) apply(c *cluster, documents ...string) {
	s.Helper()
	for _, document := range documents {
		encoded, err := yaml.YAMLToJSON([]byte(strings.NewReplacer("$NS", s.namespace, "\t", "  ").Replace(document)))
		s.must(err)
		object := &unstructured.Unstructured{}
		s.must(object.UnmarshalJSON(encoded))
		if object.GetNamespace() == "" {
			object.SetNamespace(s.namespace) // the server ignores it for a cluster-scoped kind
		}
		_, err = s.user(c).Apply(object)
		s.must(err)
	}
}

func (s scope) patch(c *cluster, object, mergePatch string) {
	s.Helper()
	s.kubectl(c, "patch", object, "--type=merge", "-p="+mergePatch)
}

func (s scope) scale(c *cluster, object string, count int) {
	s.Helper()
	s.must(s.user(c).Scale(s.ref(c, object), int32(count)))
}

// kubectl understands these, with objects as KIND/NAME or, for one, as KIND NAME:
//
//	create namespace NAME
//	delete OBJECT... [--all] [--wait=false] [--cascade=orphan|foreground] [--ignore-not-found]
//	label|annotate OBJECT... [--all] [--overwrite] KEY=VALUE|KEY-...
//	patch OBJECT --type=merge|json|strategic [--subresource=status] -p PATCH
//	set image OBJECT CONTAINER=IMAGE
//
// As the real one does, delete waits until the objects have gone.
func (s scope) kubectl(c *cluster, args ...string) {
	s.Helper()
	var words, assignments []string
	flags := map[string]string{}
	for i := 1; i < len(args); i++ {
		name, value, assigns := strings.Cut(args[i], "=")
		switch {
		case args[i] == "-p":
			i++
			flags[name] = args[i]
		case strings.HasPrefix(name, "-"):
			flags[name] = value
		case assigns || strings.HasSuffix(name, "-"):
			assignments = append(assignments, args[i])
		default:
			words = append(words, name)
		}
	}
	switch args[0] {
	case "create":
		s.apply(c, "{apiVersion: v1, kind: Namespace, metadata: {name: "+words[1]+"}}")
	case "delete":
		s.deleteObjects(c, s.objectsNamed(c, words), flags)
	case "label":
		s.setKeys(c, s.objectsNamed(c, words), "labels", assignments)
	case "annotate":
		s.setKeys(c, s.objectsNamed(c, words), "annotations", assignments)
	case "patch":
		patchTypes := map[string]types.PatchType{"merge": types.MergePatchType, "json": types.JSONPatchType, "strategic": types.StrategicMergePatchType}
		s.send(c, s.objectsNamed(c, words)[0], patchTypes[flags["--type"]], flags["-p"], flags["--subresource"])
	case "set":
		_, image, _ := strings.Cut(assignments[0], "=")
		patch := fmt.Sprintf(`[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": %q}]`, image)
		s.send(c, s.objectsNamed(c, words[1:])[0], types.JSONPatchType, patch, "")
	default:
		s.Fatalf("the tests' kubectl has no command %s", args[0])
	}
}

func (s scope) objectsNamed(c *cluster, words []string) []model.Ref {
	s.Helper()
	var refs []model.Ref
	first := s.ref(c, words[0])
	s.fleet.Cluster(c.name).BeforeRead(first.GroupKind, first.Namespace)
	switch {
	case first.Name != "":
		for _, word := range words {
			refs = append(refs, s.ref(c, word))
		}
	case len(words) > 1:
		for _, name := range words[1:] {
			refs = append(refs, s.ref(c, words[0]+"/"+name))
		}
	default:
		for _, object := range s.server(c).List(first.GroupKind, first.Namespace) {
			refs = append(refs, object.Ref)
		}
	}
	return refs
}

func (s scope) deleteObjects(c *cluster, refs []model.Ref, flags map[string]string) {
	s.Helper()
	policies := map[string]metav1.DeletionPropagation{
		"": metav1.DeletePropagationBackground, "orphan": metav1.DeletePropagationOrphan, "foreground": metav1.DeletePropagationForeground,
	}
	_, lenient := flags["--ignore-not-found"]
	var doomed []types.UID
	for _, ref := range refs {
		if stored := s.server(c).Get(ref); stored != nil {
			doomed = append(doomed, stored.UID)
		}
		if err := s.user(c).DeleteWith(ref, policies[flags["--cascade"]]); !lenient || !apierrors.IsNotFound(err) {
			s.must(err)
		}
	}
	if flags["--wait"] != "false" {
		s.untilTrue(fmt.Sprint("that they have gone: ", refs), func() bool {
			return !slices.ContainsFunc(doomed, func(uid types.UID) bool { return s.server(c).GetByUID(uid) != nil })
		})
	}
}

func (s scope) setKeys(c *cluster, refs []model.Ref, field string, assignments []string) {
	s.Helper()
	keys := map[string]any{}
	for _, assignment := range assignments {
		if key, value, sets := strings.Cut(assignment, "="); sets {
			keys[key] = value
		} else {
			keys[strings.TrimSuffix(key, "-")] = nil
		}
	}
	for _, ref := range refs {
		_, err := s.user(c).Patch(ref, map[string]any{"metadata": map[string]any{field: keys}})
		s.must(err)
	}
}

func (s scope) send(c *cluster, ref model.Ref, patchType types.PatchType, patch, subresource string) {
	s.Helper()
	stored := s.server(c).Get(ref)
	if stored == nil {
		s.Fatalf("%s has no %s", c.name, ref)
	}
	body, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(patch, "\t", "  ")))
	s.must(err)
	if patchType == "" {
		s.Fatal("give patch a --type")
	}
	if !s.server(c).Reachable(fleet.UserName) {
		s.Fatalf("%s cannot be patched while it is down", c.name)
	}
	objects, object := s.server(c).Connect(fleet.UserName, nil).ControllerRuntime(nil), stored.Unstructured().DeepCopy()
	if subresource == "" {
		s.must(objects.Patch(s.Context(), object, client.RawPatch(patchType, body), client.FieldOwner(fleet.UserName)))
	} else {
		s.must(objects.SubResource(subresource).Patch(s.Context(), object, client.RawPatch(patchType, body), client.FieldOwner(fleet.UserName)))
	}
}

// rolloutVerdict is what kubectl says of a rollout on the hub at this moment.
func (s scope) rolloutVerdict(object string) string {
	s.Helper()
	ref := s.ref(hub, object)
	viewer, err := polymorphichelpers.StatusViewerFor(ref.GroupKind)
	s.must(err)
	stored := s.server(hub).Get(ref)
	if stored == nil {
		return absent
	}
	verdict, _, err := viewer.Status(stored.Unstructured(), 0)
	if err != nil {
		return "error: " + err.Error()
	}
	return verdict
}

// load takes the flags of tidectl sandbox load: --cpu, --memory, --metric NAME=VALUE, --member and --clear.
func (s scope) load(workload string, flags ...string) {
	s.Helper()
	load := builtin.Load{Workload: s.ref(hub, workload)}
	if slices.Contains(flags, "--clear") {
		s.fleet.Loads.Clear(load.Workload)
		return
	}
	if i := slices.Index(flags, "--member"); i >= 0 {
		load.Member = flags[i+1]
	}
	for flag := range slices.Chunk(flags, 2) {
		metric, total := strings.TrimPrefix(flag[0], "--"), flag[1]
		if metric == "metric" {
			metric, total, _ = strings.Cut(total, "=")
		}
		if metric != "member" {
			quantity := resource.MustParse(total)
			load.Metric, load.Milli = metric, quantity.MilliValue()
			s.fleet.Loads.Set(load)
		}
	}
}

// taint sets a member's only taint, example.com/test, until the function that it returns is called.
func (s scope) taint(member *cluster, effect string) (end func()) {
	s.Helper()
	set := func(taints string) {
		s.patch(hub, "clusters/"+member.name, `{"spec":{"taints":`+taints+`}}`)
		s.untilTrue("that the hub has seen the taints of "+member.name, func() bool {
			generation, observed, _ := strings.Cut(s.get(hub, "clusters/"+member.name, "{.metadata.generation} "+condition("Ready", "observedGeneration")), " ")
			return generation == observed || s.fleet.HubProcess() == nil
		})
	}
	set(`[{"key":"example.com/test","effect":` + strconv.Quote(effect) + `}]`)
	return func() { set("null") }
}

// join makes a member's Cluster again, and waits until it is Ready.
func (s scope) join(member *cluster) {
	s.Helper()
	s.must(s.fleet.Member(member.name).Join())
	s.await(hub, "clusters/"+member.name, condition("Ready", "status"), "True")
}

// unjoin takes these flags of tidectl unjoin: --remove-workloads, --force, and --cluster-kubeconfig without a value.
func (s scope) unjoin(member *cluster, flags ...string) {
	s.Helper()
	m, object := s.fleet.Member(member.name), "clusters/"+member.name
	removes := slices.Contains(flags, "--remove-workloads")
	s.must(m.Unjoin(removes))
	if slices.Contains(flags, "--force") {
		s.advance(patience / 3)
		if m.Joined() {
			s.patch(hub, object, `{"metadata":{"finalizers":null}}`)
		}
	}
	s.await(hub, object, uid, absent)
	if slices.Contains(flags, "--cluster-kubeconfig") && !removes {
		s.must(m.Restore())
	}
}
