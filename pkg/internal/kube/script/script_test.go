package script

import (
	"strings"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"github.com/google/go-cmp/cmp"
	lua "github.com/yuin/gopher-lua"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestCall(t *testing.T) {
	runner := newRunner(t.Context(), clocktesting.NewFakeClock(time.Time{}))
	const kube = `local kube = require("kube"); return `
	const pod = `{spec = {serviceAccountName = "sa", volumes = {}, containers = {{resources = {limits = {cpu = "2"}}, envFrom = {{secretRef = {name = "s"}}}}}}}`
	for body, want := range map[string]string{
		`x.n = x.n + 1; return x, x.n / 4, nil`:                                                                              `[{n: 2, list: [a]}, 0.5, null]`,
		`seen = (seen or 0) + 1; print("noise"); return seen, ("a1"):match("%d")`:                                            `[1, "1"]`,
		`return io, load, dofile, setmetatable, rawget, getfenv, string.rep, ("").gsub, os.exit, os.getenv, type(os.time())`: `[null, null, null, null, null, null, null, null, null, null, number]`,
		kube + `kube.resourceAdd("1Gi", nil, "512Mi"), kube.getResourceQuantity("100m"), kube.getResourceQuantity(nil)`:      `[1536Mi, 0.1, 0]`,
		kube + `kube.accuratePodRequirements(` + pod + `)`:                                                                   `[{resourceRequest: {cpu: "2"}}]`,
		kube + `kube.getPodDependencies(` + pod + `)`:                                                                        `[[{apiVersion: v1, kind: Secret, namespace: default, name: s}, {apiVersion: v1, kind: ServiceAccount, namespace: default, name: sa}]]`,
	} {
		// The second call differs in an argument, so it is not answered from memory.
		for i := range 2 {
			got, err := runner.Call("function F(x) "+body+" end", "F", map[string]any{"n": 1, "list": []any{"a"}}, i)
			if diff := cmp.Diff(build.Object("{all: " + strings.Replace(want, "{n:", `{"n":`, 1) + "}").Object["all"], got); err != nil || diff != "" {
				t.Errorf("%s: %v %s", body, err, diff)
			}
		}
	}
}

func TestBadScriptFailsAlone(t *testing.T) {
	runner := newRunner(t.Context(), clocktesting.NewFakeClock(time.Time{}))
	const tooLarge = "it took more than 128 MiB"
	const limits = "more than" // which limit comes first depends on the machine
	for body, want := range map[string]string{
		`error("no")`:    "luaScript:1: no",
		`return F() + 1`: "overflow",
		`require("os")`:  `the only module is "kube"`,
		`require("kube").getResourceQuantity(-1)`: "negative",
		`return F`:                        "holds a function",
		`local t = {}; t.t = t; return t`: "holds itself",
		`return {1, a = 2}`:               "both a list and a map",
		`end function (`:                  "syntax error",
		`while true do pcall(function() while true do end end) end`:                       tooSlow,
		`local s = "aaaaaaaa"; for i = 1, 6 do s = s .. s end; s:find("a*a*a*a*a*a*a*b")`: tooSlow,
		`local s = "x"; while true do s = s .. s end`:                                     tooLarge,
		`local t = {}; for i = 1, 1e9 do t[i] = {[6e7] = 1} end`:                          tooLarge,
		`local t = {}; for i = 1, 40 do t = {t, t} end; return t`:                         limits,
	} {
		t.Run(want, func(t *testing.T) {
			runner.timeLimit = time.Hour
			if want == tooSlow || want == limits {
				runner.timeLimit = 20 * time.Millisecond // these would use up any limit
			}
			if _, err := runner.Call("function F() "+body+" end", "F"); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", body, err, want)
			}
			runner.timeLimit = timeLimit
			if got, err := runner.Call("function F(x) return x end", "F", body); err != nil || got[0] != body {
				t.Errorf("after %s: got %v, %v", body, got, err)
			}
		})
	}
}

func TestACallLeavesNoGarbageToTheNext(t *testing.T) {
	const source = `function F(fails) local s = "x"; for i = 1, 24 do s = s .. s end; assert(not fails, tostring(#s)); return #s end`
	for _, arguments := range []string{"[false]", "[true]"} {
		answer := respond(map[string]*lua.FunctionProto{}, request{Source: source, Function: "F", Arguments: []byte(arguments), TimeLimit: time.Hour})
		if got := string(answer.Results) + answer.Error; !strings.Contains(got, "16777216") {
			t.Errorf("with %s: got %s, want the length of 16 MiB", arguments, got)
		}
		if left := heapSize(); left > mostGarbage {
			t.Errorf("with %s: %d MiB are left", arguments, left>>20)
		}
	}
}

func TestOneObjectDoesNotBarAScript(t *testing.T) {
	clock := clocktesting.NewFakeClock(time.Time{})
	runner := newRunner(t.Context(), clock)
	const source = `function F(n) while n < 0 do end; return n end`
	for i, step := range []struct {
		after    time.Duration
		argument int
		fails    bool
	}{{0, -1, true}, {0, -1, true}, {0, 1, false}, {0, -2, true}, {0, -3, true}, {coolOff - time.Second, 2, true}, {2 * time.Second, 2, false}} {
		clock.Step(step.after)
		runner.timeLimit = timeLimit
		if step.argument < 0 {
			runner.timeLimit = 10 * time.Millisecond
		}
		if _, err := runner.Call(source, "F", step.argument); (err != nil) != step.fails {
			t.Errorf("call %d, with %d: got %v", i, step.argument, err)
		}
	}
}
