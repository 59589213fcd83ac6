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

	"k8s.io/apimachinery/pkg/util/cache"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

const (
	// timeLimit is for one call. A worker that has not answered by killAfter is stuck where it cannot notice that.
	timeLimit = time.Second
	killAfter = 3 * time.Second
	// memoryLimit is for a worker's heap.
	memoryLimit = 128 << 20
	// mostGarbage is how much of that one call may leave to the next.
	mostGarbage = memoryLimit / 8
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
}

type response struct {
	Results json.RawMessage `json:",omitempty"`
	Error   string          `json:",omitempty"`
	// Exhausted is true if the error is a broken limit.
	Exhausted bool `json:",omitempty"`
}

// Runner is safe for concurrent use.
type Runner struct {
	lifetime context.Context
	// idle has a token for each worker that may run, which is nil until it has been started.
	idle    chan *worker
	answers *cache.LRUExpireCache
	// turns lets a script take only one worker. Scripts share them by their hash.
	turns [64]sync.Mutex
}

// NewRunner returns a Runner whose workers end with ctx.
func NewRunner(ctx context.Context) *Runner {
	r := &Runner{lifetime: ctx, idle: make(chan *worker, workers), answers: cache.NewLRUExpireCache(1024)}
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
	script := sha256.Sum256([]byte(function + "\n" + source))
	call := sha256.Sum256(append(script[:], encoded...))
	known, found := r.answers.Get(call)
	if !found {
		turn := &r.turns[int(script[0])%len(r.turns)]
		turn.Lock()
		if known, found = r.answers.Get(script); !found {
			answer := r.ask(request{source, function, encoded})
			known = answer
			r.remember(script, call, answer)
		}
		turn.Unlock()
	}
	answer := known.(response)
	if answer.Error != "" {
		return nil, fmt.Errorf("the script's %s: %s", function, answer.Error)
	}
	var results []any
	return results, utiljson.Unmarshal(answer.Results, &results)
}

type digest = [sha256.Size]byte

// offence is the key of a script's last call, if that broke a limit.
type offence digest

func (r *Runner) remember(script, call digest, answer response) {
	if len(answer.Results) < 32<<10 {
		r.answers.Add(call, answer, remembered)
	}
	if !answer.Exhausted {
		r.answers.Remove(offence(script))
		return
	}
	if last, offended := r.answers.Get(offence(script)); offended && last != call {
		r.answers.Add(script, answer, coolOff)
	}
	r.answers.Add(offence(script), call, remembered)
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
	kill := time.AfterFunc(killAfter, w.stop)
	answer, err := w.exchange(q)
	if inTime := kill.Stop(); err != nil || !inTime {
		w.stop()
		_ = w.process.Wait() // how it ended is known
		if w, answer = nil, (response{Error: tooSlow, Exhausted: true}); inTime {
			answer.Error = fmt.Sprintf("it took more than %d MiB", memoryLimit>>20)
		}
	}
	return answer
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
	return answer, json.Unmarshal(w.output.Bytes(), &answer)
}
