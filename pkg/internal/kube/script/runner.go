// Package script runs users' Lua in worker processes. The interpreter can neither bound its memory nor be stopped inside
// a pattern match, so only a process of its own keeps a script from taking the hub down. A worker is the running program
// itself, started again with a variable set; there is none until a script is called.
package script

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"k8s.io/apimachinery/pkg/util/cache"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

const (
	// killAfter is how long a worker may take to answer, by the clock. It holds itself to the limits, so this is for one
	// that does not get to run at all.
	killAfter = 30 * time.Second
	// longestMessage bounds what passes between the processes. No Kubernetes object is nearly so large.
	longestMessage = 8 << 20

	workers = 2
	// coolOff is how long a script that broke a limit for two objects running fails at once, so that they do not keep
	// others waiting.
	coolOff = 10 * time.Second
	// remembered is how long a result is reused for the same arguments.
	remembered = 30 * time.Second
)

type request struct {
	Source, Function string
	Arguments        json.RawMessage
	TimeLimit        time.Duration
}

type response struct {
	Results json.RawMessage `json:",omitempty"`
	Error   string          `json:",omitempty"`
	// Exhausted is true if the error is a broken limit.
	Exhausted bool `json:",omitempty"`
}

// Runner is safe for concurrent use.
type Runner struct {
	lifetime  context.Context
	clock     clock.WithDelayedExecution
	timeLimit time.Duration
	// idle has an item for each worker that may run, which is nil until it has been started.
	idle chan *worker
	// answers are by callKey, and by scriptKey for a script that fails at once. lastBreach holds a callKey.
	answers *cache.LRUExpireCache
	// scriptLocks let a script take only one worker. Scripts share them by their hash.
	scriptLocks [64]sync.Mutex
}

type (
	// scriptKey stands for one function of one script, and callKey for that with its arguments.
	scriptKey [sha256.Size]byte
	callKey   [sha256.Size]byte
	// lastBreach is the key of a script's last call, if that broke a limit.
	lastBreach scriptKey
)

// NewRunner returns a Runner whose workers end with ctx.
func NewRunner(ctx context.Context) *Runner { return newRunner(ctx, clock.RealClock{}) }

func newRunner(ctx context.Context, timers clock.WithDelayedExecution) *Runner {
	r := &Runner{
		lifetime: ctx, clock: timers, timeLimit: timeLimit,
		idle: make(chan *worker, workers), answers: cache.NewLRUExpireCacheWithClock(1024, timers),
	}
	for range workers {
		r.idle <- nil
	}
	return r
}

// Call runs a global function of a script, in a state of its own. Arguments and results are as in JSON; an empty table
// comes back as an empty map.
func (r *Runner) Call(source, function string, arguments ...any) ([]any, error) {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	answer := r.answer(request{Source: source, Function: function, Arguments: encoded, TimeLimit: r.timeLimit})
	if answer.Error != "" {
		return nil, fmt.Errorf("the script's %s: %s", function, answer.Error)
	}
	var results []any
	err = utiljson.Unmarshal(answer.Results, &results)
	return results, err
}

// answer asks a worker, unless the answer is remembered.
func (r *Runner) answer(q request) response {
	script := scriptKey(sha256.Sum256([]byte(q.Function + "\n" + q.Source)))
	call := callKey(sha256.Sum256(append(script[:], q.Arguments...)))
	if known, found := r.answers.Get(call); found {
		return known.(response)
	}
	lock := &r.scriptLocks[int(script[0])%len(r.scriptLocks)]
	lock.Lock()
	defer lock.Unlock()
	if failure, found := r.answers.Get(script); found {
		return failure.(response)
	}
	answer := r.ask(q)
	r.remember(script, call, answer)
	return answer
}

func (r *Runner) remember(script scriptKey, call callKey, answer response) {
	if len(answer.Results) < 32<<10 {
		r.answers.Add(call, answer, remembered)
	}
	if !answer.Exhausted {
		r.answers.Remove(lastBreach(script))
		return
	}
	if last, found := r.answers.Get(lastBreach(script)); found && last != call {
		r.answers.Add(script, answer, coolOff)
	}
	r.answers.Add(lastBreach(script), call, remembered)
}

func (r *Runner) ask(q request) response {
	w := <-r.idle
	defer func() { r.idle <- w }()
	if w == nil {
		var err error
		if w, err = startWorker(r.lifetime); err != nil {
			return response{Error: "cannot start a process for it: " + err.Error(), Exhausted: true}
		}
	}
	kill := r.clock.AfterFunc(killAfter, w.stop)
	answer, err := w.exchange(q)
	killed := !kill.Stop()
	if err == nil && !killed {
		return answer
	}
	w.stop()
	_ = w.process.Wait() // the exit code says how it ended
	stuck := w.process.ProcessState.ExitCode() == exitStuck
	w = nil
	if killed || stuck {
		return response{Error: tooSlow, Exhausted: true}
	}
	return response{Error: fmt.Sprintf("it took more than %d MiB", memoryLimit>>20), Exhausted: true}
}

const tooSlow = "it ran for more than a second"

type worker struct {
	process *exec.Cmd
	stop    context.CancelFunc
	input   io.Writer
	output  *bufio.Scanner
}

func startWorker(ctx context.Context) (*worker, error) {
	// On Linux this still names the running program after its file has been replaced.
	program, err := "/proc/self/exe", error(nil)
	if runtime.GOOS != "linux" {
		if program, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	w := &worker{}
	ctx, w.stop = context.WithCancel(ctx)
	w.process = exec.CommandContext(ctx, program)
	w.process.Args, w.process.Env = []string{"tideway-script-worker"}, []string{workerVariable + "=1", "GOMAXPROCS=2"}
	input, err1 := w.process.StdinPipe()
	output, err2 := w.process.StdoutPipe()
	if err = errors.Join(err1, err2); err == nil {
		err = w.process.Start()
	}
	if err != nil {
		w.stop()
		return nil, err
	}
	w.input, w.output = input, lines(output)
	// Its first line says that it is up, so that starting does not count against a script.
	if !w.output.Scan() {
		w.stop()
		return nil, cmp.Or(w.process.Wait(), io.ErrUnexpectedEOF)
	}
	return w, nil
}

func lines(reader io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(reader)
	scanner.Buffer(nil, 4*longestMessage)
	return scanner
}

func (w *worker) exchange(q request) (answer response, err error) {
	if err := json.NewEncoder(w.input).Encode(q); err != nil {
		return answer, err
	}
	if !w.output.Scan() {
		return answer, io.ErrUnexpectedEOF
	}
	err = json.Unmarshal(w.output.Bytes(), &answer)
	return answer, err
}
