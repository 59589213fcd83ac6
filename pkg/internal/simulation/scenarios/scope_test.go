package scenarios

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/jsonpath"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
	"github.com/tideway-io/tideway/pkg/internal/simulation/machine"
)

const (
	// patience is how much simulated time an await allows.
	patience = 3 * time.Minute
	// mostSteps ends a test in which the fleet never stops working.
	mostSteps = 200_000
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

// verdict is the JSONPath of a condition's reason, a colon and its message.
func verdict(conditionType string) string {
	return condition(conditionType, "reason") + ": " + condition(conditionType, "message")
}

// cluster names one API server of any test's fleet. In standalone mode the only one is hub.
type cluster struct{ name string }

var (
	hub                       = &cluster{fleet.HubName}
	member1, member2, member3 = &cluster{"member1"}, &cluster{"member2"}, &cluster{"member3"}
	members                   = []*cluster{member1, member2, member3}
)

// scope is one test with a fleet of its own, in one namespace. Objects are named as "deployments/web", and lists as "events".
// Nothing happens between a test's lines: only await, until, settle, advance and their like run the fleet.
type scope struct {
	*testing.T
	fleet     *fleet.Fleet
	hub       *cluster
	members   []*cluster
	namespace string
	*progress
}

// progress is what the copies of a scope share.
type progress struct {
	// steps are the rest of the present round, in which each gets its turn.
	steps []machine.Step
	taken int
	// failures are the errors of passes, for the log of a test that fails.
	failures []string
	rules    []*requestRule
	held     []*heldWatch
}

// option changes the fleet that a test gets. A test may write its own, as for the hub's flags in Settings.
type option func(*fleet.Options)

func withMembers(count int) option { return func(o *fleet.Options) { o.Members = count } }

func pulling(members ...*cluster) option {
	return func(o *fleet.Options) {
		for _, member := range members {
			o.Pull = append(o.Pull, member.name)
		}
	}
}

func enforcingQuotas(o *fleet.Options) { o.Settings.EnforceQuotas = true }

// standalone is one ordinary cluster, hub, in which tideway standalone runs.
func standalone(o *fleet.Options) { o.Members = 0 }

// newScope starts a fleet of three push members that are Ready, and makes the namespace "test". The test runs in parallel.
func newScope(t *testing.T, options ...option) scope {
	t.Helper()
	t.Parallel()
	chosen := fleet.Defaults()
	for _, choose := range options {
		choose(&chosen)
	}
	s := scope{T: t, fleet: fleet.New(chosen), hub: hub, namespace: "test", progress: &progress{}}
	s.members = slices.Clone(members[:min(chosen.Members, len(members))])
	for i := len(members); i < chosen.Members; i++ {
		s.members = append(s.members, &cluster{fmt.Sprint("member", i+1)})
	}
	s.fleet.Interceptor = s.intercept
	s.fleet.OnError = func(step machine.Step, err error) {
		s.failures = append(s.failures, fmt.Sprintf("%s %v: %v", s.now().Format(time.TimeOnly), step, err))
	}
	t.Cleanup(s.finish)

	s.kubectl(hub, "create", "namespace", s.namespace)
	for _, member := range s.members {
		s.await(hub, "clusters/"+member.name, condition("Ready", "status"), "True")
	}
	s.settle()
	return s
}

func (s scope) finish() {
	for _, violation := range s.fleet.Audit.Violations {
		s.Error(violation)
	}
	if s.Failed() {
		s.Logf("The last changes:\n%s", strings.Join(s.fleet.LastChanges(40), "\n"))
		s.Logf("The last errors of passes:\n%s", strings.Join(s.failures[max(0, len(s.failures)-8):], "\n"))
	}
	s.fleet.Close()
}

// in is for another namespace, which exists.
func (s scope) in(namespace string) scope {
	s.namespace = namespace
	return s
}

func (s scope) now() time.Time { return s.fleet.Now() }

func (s scope) server(c *cluster) *apiserver.Server { return s.fleet.Cluster(c.name).Server }

// step runs one step, and returns false if there is none at this time.
func (s scope) step() bool {
	s.Helper()
	for {
		if len(s.steps) == 0 {
			s.holdWatches()
			s.steps = s.fleet.Steps()
		}
		if len(s.steps) == 0 {
			return false
		}
		next := s.steps[0]
		s.steps = s.steps[1:]
		s.taken++
		if s.taken > mostSteps {
			s.Fatalf("the fleet is still busy after %d steps, with %v", mostSteps, next)
		}
		if next.Run() {
			return true
		}
	}
}

// tick moves the clock to the next deadline, but not past an end. It returns false if the end had come already.
func (s scope) tick(end time.Time) bool {
	if !s.now().Before(end) {
		return false
	}
	next, found := s.fleet.NextDeadline()
	if !found || next.After(end) {
		next = end
	}
	s.fleet.AdvanceTo(next)
	return true
}

// advance runs the fleet while some time passes.
func (s scope) advance(duration time.Duration) {
	s.Helper()
	end := s.now().Add(duration)
	for busy := true; busy; {
		busy = s.step() || s.tick(end)
	}
}

// settle runs all that can happen without the clock moving.
func (s scope) settle() {
	s.Helper()
	s.advance(0)
}

// rest lets a minute pass, and tells the audit that the fleet is at rest. The audit then judges moves, and takes nothing
// that was asked for before as a cause. Every process must be running and reachable.
func (s scope) rest() {
	s.Helper()
	s.advance(time.Minute)
	s.fleet.Audit.Rest()
}

// until runs the fleet until a value is as wanted. It looks after every change, so it sees every state.
func (s scope) until(what, want string, look func() (string, error)) {
	s.Helper()
	end, seen := s.now().Add(patience), -1
	for {
		progress := len(s.fleet.Trace) + len(s.fleet.Events)
		if progress != seen || len(s.steps) == 0 {
			seen = progress
			got, err := look()
			if err == nil && matches(got, want) {
				return
			}
		}
		if !s.step() && !s.tick(end) {
			got, err := look()
			s.Fatalf("%s is %q (error: %v), want %q", what, got, err, want)
		}
	}
}

// untilTrue waits for something that cannot fail.
func (s scope) untilTrue(what string, holds func() bool) {
	s.Helper()
	s.until(what, "true", func() (string, error) { return strconv.FormatBool(holds()), nil })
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

// awaitEvent waits for an Event, given as its reason, a colon and its message.
func (s scope) awaitEvent(c *cluster, want string) {
	s.Helper()
	s.until("the Events", "found", func() (string, error) {
		all, err := s.read(c, "events", `{range .items[*]}{.reason}: {.message}{"\n"}{end}`)
		if slices.ContainsFunc(strings.Split(all, "\n"), func(event string) bool { return matches(event, want) }) {
			return "found", nil
		}
		return fmt.Sprintf("without one like %s:\n%s", want, all), err
	})
}

func (s scope) awaitReady(c *cluster, object string, count int) {
	s.Helper()
	s.await(c, object, replicas+" {.status.readyReplicas}", fmt.Sprint(count, " ", count))
}

// awaitRollout waits as kubectl rollout status does on the hub.
func (s scope) awaitRollout(object string) {
	s.Helper()
	s.until("the rollout of "+object, "*successfully rolled out*", func() (string, error) {
		verdict := s.rolloutVerdict(object)
		if matches(verdict, "*roll*complete*") {
			return "successfully rolled out", nil // as a StatefulSet has it
		}
		return verdict, nil
	})
}

// check compares a value now.
func (s scope) check(c *cluster, object, path, want string) {
	s.Helper()
	if got := s.get(c, object, path); !matches(got, want) {
		s.Errorf("in %s, %s %s is %q, want %q", c.name, object, path, got, want)
	}
}

// matches compares whole values, in which * stands for any text.
func matches(got, want string) bool {
	if !strings.Contains(want, "*") {
		return got == want
	}
	return regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(want), `\*`, `.*`) + `$`).MatchString(got)
}

func (s scope) get(c *cluster, object, path string) string {
	s.Helper()
	text, err := s.read(c, object, path)
	s.must(err)
	return text
}

func (s scope) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s scope) read(c *cluster, object, path string) (string, error) {
	ref, err := s.resolve(c, object)
	if err != nil {
		return "", err
	}
	s.fleet.Cluster(c.name).BeforeRead(ref.GroupKind, ref.Namespace)
	var content map[string]any
	switch stored := s.server(c).Get(ref); {
	case ref.GroupKind.Kind == "Event":
		content = map[string]any{"items": s.events(c)}
	case ref.Name == "":
		items := []any{}
		for _, item := range s.server(c).List(ref.GroupKind, ref.Namespace) {
			items = append(items, item.Content)
		}
		content = map[string]any{"items": items}
	case stored == nil:
		return absent, nil
	default:
		content = stored.Content
	}
	query, text := jsonpath.New(object).AllowMissingKeys(true), &strings.Builder{}
	if err := query.Parse(path); err != nil {
		return "", err
	}
	err = query.Execute(text, content)
	return text.String(), err
}

// shortNames are those of kubectl that the tests use.
var shortNames = map[string]string{"crd": "customresourcedefinitions", "rb": "resourcebindings", "hpa": "horizontalpodautoscalers", "pvc": "persistentvolumeclaims"}

// resolve takes a resource's plural or singular, with or without its group, and then perhaps a slash and a name.
func (s scope) resolve(c *cluster, object string) (model.Ref, error) {
	resource, name, _ := strings.Cut(object, "/")
	wanted := schema.ParseGroupResource(resource)
	for _, api := range s.server(c).APIs() {
		named := api.Resource == wanted.Resource || api.Resource == shortNames[resource] || strings.EqualFold(api.Kind, wanted.Resource)
		if !named {
			continue
		}
		ref := model.NewRef(api.GroupVersion, api.Kind, "", name)
		if api.Namespaced {
			ref.Namespace = s.namespace
		}
		if wanted.Group == "" || wanted.Group == ref.GroupKind.Group {
			return ref, nil
		}
	}
	return model.Ref{}, fmt.Errorf("%s does not serve %s", c.name, resource)
}

// ref is resolve for a kind that is served.
func (s scope) ref(c *cluster, object string) model.Ref {
	s.Helper()
	ref, err := s.resolve(c, object)
	s.must(err)
	return ref
}

// events lists, as Event objects, Tideway's Events in the namespace, and those of its pods that a call has prepared or
// cancelled. One that is repeated is listed each time.
func (s scope) events(c *cluster) []any {
	items := []any{}
	add := func(at time.Time, component, eventType, reason, message, kind, name string) {
		items = append(items, map[string]any{
			"firstTimestamp": at.UTC().Format(time.RFC3339), "source": map[string]any{"component": component}, "count": 1,
			"type": eventType, "reason": reason, "message": message, "involvedObject": map[string]any{"kind": kind, "name": name},
		})
	}
	for _, event := range s.fleet.Events {
		for _, about := range event.About {
			if c.name == hub.name && (about.Namespace == s.namespace || about.Namespace == "" && s.namespace == "default") {
				add(event.At, "tideway", event.Type, event.Reason, event.Message, about.Kind, about.Name)
			}
		}
	}
	reasons := map[string]string{"POST": "Prepared", "DELETE": "Cancelled"}
	for _, call := range s.fleet.Cluster(c.name).Calls {
		if call.Changed && call.Namespace == s.namespace {
			message := strings.TrimSuffix(fmt.Sprintf("%s %s :%s%s?%s", call.Pod, call.Method, call.Port, call.Path, call.Query), "?")
			add(call.At, "sandbox", "Normal", reasons[call.Method], message, "Pod", call.Pod)
		}
	}
	return items
}
