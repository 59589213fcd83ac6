package script

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"k8s.io/utils/clock"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

const workerVariable = "TIDEWAY_SCRIPT_WORKER"

// A worker never reaches main, so any program that embeds the hub can be one.
func init() {
	if os.Getenv(workerVariable) == "1" {
		serve()
		os.Exit(0)
	}
}

// serve answers until its input ends, as it does when the hub dies.
func serve() {
	debug.SetMemoryLimit(memoryLimit * 3 / 4)
	debug.SetMaxStack(memoryLimit / 2)
	compiled, output := map[string]*lua.FunctionProto{}, json.NewEncoder(os.Stdout)
	input := lines(os.Stdin)
	var answer response // the first is empty, and says that the worker is up
	for output.Encode(answer) == nil && input.Scan() {
		var q request
		if json.Unmarshal(input.Bytes(), &q) != nil {
			return
		}
		if len(compiled) > 256 {
			clear(compiled)
		}
		answer = respond(compiled, q)
	}
}

// respond runs one call within the limits. It leaves neither its limits nor its garbage to fail the next.
func respond(compiled map[string]*lua.FunctionProto, q request) response {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan struct{})
	go limits{
		timeLimit: q.TimeLimit, clock: clock.RealClock{}, processorTime: processorTime, heapSize: heapSize, interrupt: cancel, exit: os.Exit,
	}.enforce(done)
	defer func() {
		done <- struct{}{}
		if heapSize() > mostGarbage {
			debug.FreeOSMemory()
		}
	}()
	results, err := run(ctx, compiled, q)
	switch {
	case ctx.Err() != nil:
		return response{Error: tooSlow, Exhausted: true}
	case err != nil:
		return response{Error: conditions.Shorten(err.Error())}
	}
	return response{Results: results}
}

// Check returns a script's syntax error, if it has one. It runs nothing.
func Check(source string) error {
	_, err := compile(source)
	return err
}

func compile(source string) (*lua.FunctionProto, error) {
	const name = "luaScript"
	chunk, err := parse.Parse(strings.NewReader(source), name)
	if err != nil {
		return nil, errors.New(strings.TrimSpace(err.Error()))
	}
	return lua.Compile(chunk, name)
}

func run(ctx context.Context, compiled map[string]*lua.FunctionProto, q request) (encoded []byte, err error) {
	if compiled[q.Source] == nil {
		if compiled[q.Source], err = compile(q.Source); err != nil {
			return nil, err
		}
	}
	var arguments []any
	if err := utiljson.Unmarshal(q.Arguments, &arguments); err != nil {
		return nil, err
	}
	state := newState()
	defer state.Close()
	state.SetContext(ctx)
	state.Push(state.NewFunctionFromProto(compiled[q.Source]))
	if err := state.PCall(0, 0, nil); err != nil {
		return nil, plain(err)
	}
	function, defined := state.GetGlobal(q.Function).(*lua.LFunction)
	if !defined {
		return nil, errors.New("it defines no such global function")
	}
	state.Push(function)
	for _, argument := range arguments {
		state.Push(toLua(state, argument))
	}
	if err := state.PCall(len(arguments), lua.MultRet, nil); err != nil {
		return nil, plain(err)
	}
	results := make([]any, state.GetTop())
	for i := range results {
		if results[i], err = fromLua(state.Get(i+1), 0); err != nil {
			return nil, err
		}
	}
	encoded, err = json.Marshal(results)
	if len(encoded) > longestMessage {
		return nil, errors.New("its result is too large")
	}
	return encoded, err
}

// plain leaves the stack trace out.
func plain(err error) error {
	if failure, is := errors.AsType[*lua.ApiError](err); is {
		return errors.New(failure.Object.String())
	}
	return err
}

// newState has no way to do I/O, load code or get around a table's rules.
func newState() *lua.LState {
	state := lua.NewState(lua.Options{SkipOpenLibs: true, MinimizeStackMemory: true, RegistrySize: 256, RegistryMaxSize: 1 << 16, RegistryGrowStep: 1024})
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath, lua.OpenOs} {
		state.Push(state.NewFunction(open))
		state.Call(0, 0)
	}
	keep := func(table lua.LValue, names string) {
		allowed := strings.Fields(names)
		table.(*lua.LTable).ForEach(func(key, _ lua.LValue) {
			if !slices.Contains(allowed, key.String()) {
				table.(*lua.LTable).RawSet(key, lua.LNil)
			}
		})
	}
	keep(state.GetGlobal("os"), "time date")
	keep(state.GetGlobal("string"), "__index byte char find format gfind gmatch len lower match reverse sub upper")
	keep(state.G.Global, "_G _VERSION assert error ipairs math next os pairs pcall select string table tonumber tostring type unpack xpcall")
	state.SetGlobal("print", state.NewFunction(func(*lua.LState) int { return 0 })) // the real one would write into the answer
	state.SetGlobal("require", state.NewFunction(requireKube))
	return state
}
