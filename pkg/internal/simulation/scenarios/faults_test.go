package scenarios

import (
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/machine"
)

// killHub ends tideway hub or tideway standalone, until the function that it returns is called.
func (s scope) killHub() (start func()) {
	s.fleet.KillHub()
	return s.fleet.StartHub
}

// restartHub replaces the process, and lets the new one do all that it does at once.
func (s scope) restartHub() {
	s.Helper()
	s.killHub()()
	s.settle()
}

// killAgent ends a pull member's agent, until the function that it returns is called.
func (s scope) killAgent(member *cluster) (start func()) {
	s.fleet.Member(member.name).KillAgent()
	return s.fleet.Member(member.name).StartAgent
}

// outage cuts a member off from the hub, or stops the hub's API server, until the function that it returns is called. A
// member turns not Ready after 35 s. Its own controllers work on, and the test can still read and write it.
func (s scope) outage(c *cluster) (end func()) {
	set := s.fleet.SetHubReachable
	if c.name != hub.name {
		set = s.fleet.Member(c.name).SetReachable
	}
	set(false)
	return func() { set(true) }
}

// heldWatch is one that lag keeps back.
type heldWatch struct {
	pattern string
	watches []*machine.Watch
}

// lag holds back Tideway's watches whose name matches, also those of later processes, until the function that it returns is
// called. The watches of a manager's cache are named as "cache of PropagationPolicy". watchNames lists them all.
func (s scope) lag(pattern string) (catchUp func()) {
	s.Helper()
	held := &heldWatch{pattern: pattern}
	s.held = append(s.held, held)
	s.holdWatches()
	return func() {
		s.Helper()
		if len(held.watches) == 0 {
			s.Fatalf("no watch was named like %s; there are: %s", pattern, s.watchNames())
		}
		s.held = slices.DeleteFunc(s.held, func(other *heldWatch) bool { return other == held })
		for _, w := range held.watches {
			w.Release()
		}
	}
}

func (s scope) holdWatches() {
	for _, held := range s.held {
		for _, p := range s.fleet.Processes() {
			for _, w := range p.Watches() {
				if !w.Held() && matches(w.Name(), held.pattern) {
					w.Hold()
					held.watches = append(held.watches, w)
				}
			}
		}
	}
}

func (s scope) watchNames() string {
	var names []string
	for _, p := range s.fleet.Processes() {
		for _, w := range p.Watches() {
			names = append(names, w.Name())
		}
	}
	return strings.Join(names, ", ")
}

// requestRule stands between Tideway and a server, for the requests about one object or kind.
type requestRule struct {
	server string
	ref    model.Ref
	handle apiserver.Interceptor
}

// onRequest gives a function Tideway's requests about an object, or about a kind if no name is given, until the function
// that it returns is called. Like any apiserver.Interceptor, it may fail them, and may await other things meanwhile.
func (s scope) onRequest(c *cluster, object string, handle apiserver.Interceptor) (end func()) {
	s.Helper()
	rule := &requestRule{server: c.name, ref: s.ref(c, object), handle: handle}
	s.rules = append(s.rules, rule)
	return func() {
		s.rules = slices.DeleteFunc(slices.Clone(s.rules), func(other *requestRule) bool { return other == rule })
	}
}

func (s scope) intercept(_ *machine.Process, request apiserver.Request, serve func() error) error {
	for _, rule := range s.rules {
		if rule.server == request.Server && rule.ref.GroupKind == request.GroupKind && (rule.ref.Name == "" || rule.ref == request.Ref) {
			next := serve
			serve = func() error { return rule.handle(request, next) }
		}
	}
	return serve()
}

// refuse has a server forbid Tideway's writes, as admission would, and their dry runs.
func (s scope) refuse(c *cluster, object, message string) {
	s.Helper()
	s.onRequest(c, object, func(request apiserver.Request, serve func() error) error {
		if request.IsWrite() || request.DryRun {
			return apierrors.NewForbidden(schema.GroupResource{Resource: request.GroupKind.Kind}, request.Name, errors.New(message))
		}
		return serve()
	})
}

// loseAnswers lets Tideway's writes take effect, and tells it that they failed.
func (s scope) loseAnswers(c *cluster, object string) (end func()) {
	s.Helper()
	return s.onRequest(c, object, func(request apiserver.Request, serve func() error) error {
		err := serve()
		if request.IsWrite() {
			return apiserver.ErrNoAnswer
		}
		return err
	})
}

// duringWrite runs the fleet until Tideway writes an object, and calls meanwhile while that write is on its way.
func (s scope) duringWrite(c *cluster, object string, meanwhile func()) {
	s.Helper()
	var came bool
	end := s.onRequest(c, object, func(request apiserver.Request, serve func() error) error {
		if request.IsWrite() && !came {
			came = true
			meanwhile()
		}
		return serve()
	})
	defer end()
	s.untilTrue("that Tideway has written "+object, func() bool { return came })
}

// countWrites returns a function that lists the writes which Tideway has since sent to a cluster, or with nil to any.
func (s scope) countWrites(c *cluster) (since func() []string) {
	before := len(s.fleet.Writes)
	return func() []string {
		var writes []string
		for _, write := range s.fleet.Writes[before:] {
			if c == nil || write.Server == c.name {
				writes = append(writes, write.String())
			}
		}
		return writes
	}
}
