package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/jsonpath"
)

const (
	patience = 90 * time.Second
	// absent is what get returns for an object that does not exist.
	absent = "<absent>"

	definitions = "customresourcedefinitions.apiextensions.k8s.io"

	replicas = "{.spec.replicas}"
	uid      = "{.metadata.uid}"
	version  = "{.metadata.resourceVersion}"
	managed  = `{.metadata.labels.karmada\.io/managed}`
	shares   = `{.metadata.annotations.tideway\.io/shares}`
)

// condition is the JSONPath of one field of a condition.
func condition(conditionType, field string) string {
	return fmt.Sprintf(`{.status.conditions[?(@.type=="%s")].%s}`, conditionType, field)
}

// groups lets a test name a resource by its plural alone. Those not listed are in the core group, or are given whole.
var groups = map[string]string{
	"deployments": "apps", "statefulsets": "apps", "replicasets": "apps", "jobs": "batch", "leases": "coordination.k8s.io",
	"clusterroles": "rbac.authorization.k8s.io", "clusters": "cluster.karmada.io", "propagationpolicies": "policy.karmada.io",
	"resourcebindings": "work.karmada.io", "clusterresourcebindings": "work.karmada.io",
	"cronfederatedhpas": "autoscaling.karmada.io", "federatedhpas": "autoscaling.karmada.io",
	"cronhpas": "extensions.tkestack.io", "horizontalpodautoscalers": "autoscaling",
	"replicatemplates": "rollout-operator.grafana.com", "watchdogs": "scaling.tideway.io",
	"overridepolicies": "policy.karmada.io", "federatedresourcequotas": "policy.karmada.io", "workloadrebalancers": "apps.karmada.io",
	"daemonsets": "apps", "poddisruptionbudgets": "policy", "ingresses": "networking.k8s.io",
	"scalingplans": "scaling.tideway.io", "calendars": "scaling.tideway.io", "cronjobs": "batch",
}

// scope is one test in one namespace. Objects are named as "deployments/web", and lists as "events".
type scope struct {
	*testing.T
	*fleet
	namespace string
}

// in is for a namespace that exists.
func (f *fleet) in(t *testing.T, namespace string) scope { return scope{t, f, namespace} }

// newScope makes a namespace on the hub, which is deleted when the test ends.
func (f *fleet) newScope(t *testing.T) scope {
	t.Helper()
	s := f.in(t, "test-"+rand.String(6))
	s.kubectl(f.hub, "create", "namespace", s.namespace)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(f.logTail(s.namespace))
		}
		s.kubectl(f.hub, "delete", "namespace", s.namespace, "--wait=false", "--ignore-not-found")
	})
	return s
}

// exclusiveScope begins a test that disturbs the whole shared fleet.
func exclusiveScope(t *testing.T) scope {
	t.Helper()
	monopolise(t)
	return shared.newScope(t)
}

// parallelScope begins a test that stays in its namespace.
func parallelScope(t *testing.T) scope {
	t.Helper()
	share(t)
	return shared.newScope(t)
}

func (s scope) try(c *cluster, input string, args ...string) (string, error) {
	return run(input, kubectlPath, append([]string{"--kubeconfig", c.kubeconfig(), "--cache-dir", filepath.Join(binDir, "cache"), "-n", s.namespace}, args...)...)
}

func (s scope) kubectl(c *cluster, args ...string) string {
	s.Helper()
	return must(s.T)(s.try(c, "", args...))
}

// manifests joins documents, in which $NS stands for the namespace.
func (s scope) manifests(documents ...string) string {
	return strings.NewReplacer("$NS", s.namespace, "\t", "  ").Replace("---\n" + strings.Join(documents, "\n---\n"))
}

func (s scope) apply(c *cluster, documents ...string) {
	s.Helper()
	must(s.T)(s.try(c, s.manifests(documents...), "apply", "--validate=false", "-f", "-"))
}

// applyGlobal is for cluster-scoped objects, which do not go with the namespace.
func (s scope) applyGlobal(c *cluster, documents ...string) {
	s.Helper()
	s.apply(c, documents...)
	s.Cleanup(func() {
		must(s.T)(s.try(c, s.manifests(documents...), "delete", "--wait=false", "--ignore-not-found", "-f", "-"))
	})
}

func (s scope) patch(c *cluster, object, mergePatch string) {
	s.Helper()
	s.kubectl(c, "patch", object, "--type=merge", "-p", mergePatch)
}

func (s scope) scale(c *cluster, object string, count int) {
	s.Helper()
	s.kubectl(c, "scale", object, "--replicas", strconv.Itoa(count))
}

func (s scope) load(workload string, flags ...string) {
	s.Helper()
	must(s.T)(s.sandbox(append([]string{"load", workload, "-n", s.namespace}, flags...)...))
}

func (s scope) why(c *cluster, args ...string) (string, error) {
	return tidectl(append([]string{"why", "--kubeconfig", c.kubeconfig(), "-n", s.namespace}, args...)...)
}

// awaitEvent waits for an Event, given as its reason, a colon and its message.
func (s scope) awaitEvent(c *cluster, want string) {
	s.Helper()
	s.untilTrue("that there is an Event like "+want, func() bool {
		all := s.get(c, "events", `{range .items[*]}{.reason}: {.message}{"\n"}{end}`)
		return slices.ContainsFunc(strings.Split(all, "\n"), func(event string) bool { return matches(event, want) })
	})
}

func (s scope) read(c *cluster, object, path string) (string, error) {
	return s.readAt("", c, object, path)
}

// readAt takes a resource version, which is "0" for whatever the API server has in its cache.
func (s scope) readAt(from string, c *cluster, object, path string) (string, error) {
	plural, name, named := strings.Cut(object, "/")
	resource := schema.ParseGroupResource(plural)
	if resource.Group == "" {
		resource.Group = groups[plural]
	}
	gvk, err := c.mapper.KindFor(resource.WithVersion(""))
	if err != nil {
		return "", err
	}
	mapping, err := c.mapper.RESTMapping(gvk.GroupKind())
	if err != nil {
		return "", err
	}
	var objects dynamic.ResourceInterface = c.dynamic.Resource(mapping.Resource)
	if mapping.Scope == meta.RESTScopeNamespace {
		objects = c.dynamic.Resource(mapping.Resource).Namespace(s.namespace)
	}
	var found interface{ UnstructuredContent() map[string]any }
	if named {
		found, err = objects.Get(context.Background(), name, metav1.GetOptions{ResourceVersion: from})
	} else {
		found, err = objects.List(context.Background(), metav1.ListOptions{ResourceVersion: from})
	}
	if apierrors.IsNotFound(err) {
		return absent, nil
	} else if err != nil {
		return "", err
	}
	query, text := jsonpath.New(object).AllowMissingKeys(true), &strings.Builder{}
	if err = query.Parse(path); err == nil {
		err = query.Execute(text, found.UnstructuredContent())
	}
	return text.String(), err
}

func (s scope) get(c *cluster, object, path string) string {
	s.Helper()
	return must(s.T)(s.read(c, object, path))
}

// matches compares whole values, in which * stands for any text.
func matches(got, want string) bool {
	return regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(want), `\*`, `.*`) + `$`).MatchString(got)
}

// check compares a value now.
func (s scope) check(c *cluster, object, path, want string) {
	s.Helper()
	if got := s.get(c, object, path); !matches(got, want) {
		s.Errorf("in %s, %s %s is %q, want %q", c.name, object, path, got, want)
	}
}

// await waits for a value.
func (s scope) await(c *cluster, object, path, want string) {
	s.Helper()
	s.until(fmt.Sprintf("in %s, %s %s", c.name, object, path), want, func() (string, error) { return s.read(c, object, path) })
}

// awaitEach waits for a value in each member.
func (s scope) awaitEach(object, path string, wants ...string) {
	s.Helper()
	for i, want := range wants {
		s.await(s.members[i], object, path, want)
	}
}

func (s scope) until(what, want string, look func() (string, error)) {
	s.Helper()
	var got string
	var err error
	if wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		got, err = look()
		return err == nil && matches(got, want), nil
	}) != nil {
		s.Fatalf("%s is %q (error: %v), want %q", what, got, err, want)
	}
}

// untilTrue waits for something that cannot fail.
func (s scope) untilTrue(what string, holds func() bool) {
	s.Helper()
	s.until(what, "true", func() (string, error) { return strconv.FormatBool(holds()), nil })
}

// awaitEstablished waits until a CRD is served. kubectl wait fails if it finds the conditions still null.
func (s scope) awaitEstablished(c *cluster, name string) {
	s.Helper()
	s.await(c, definitions+"/"+name, condition("Established", "status"), "True")
}

func (s scope) awaitRollout(object string) {
	s.Helper()
	// kubectl begins with the server's cache, in which the rollout before this one may still stand finished.
	s.untilTrue("that the hub's cache has the latest "+object, func() bool {
		const generation = "{.metadata.generation}"
		cached, err := s.readAt("0", s.hub, object, generation)
		return err == nil && cached == s.get(s.hub, object, generation)
	})
	s.kubectl(s.hub, "rollout", "status", object, "--timeout", patience.String())
}

// rolloutVerdict is what kubectl says of a rollout at this moment.
func (s scope) rolloutVerdict(object string) string {
	verdict, _ := s.try(s.hub, "", "rollout", "status", object, "--watch=false") // a failed rollout is a verdict too
	return verdict
}
