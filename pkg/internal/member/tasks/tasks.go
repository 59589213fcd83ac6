// Package tasks runs calls to members side by side, without anything waiting for them.
package tasks

import (
	"sync"
	"sync/atomic"
	"time"
)

// Runtime is the part of a process.Runtime that background calls need.
type Runtime interface {
	Now() time.Time
	Go(name string, task func())
}

// Limiter runs a bounded number of tasks at a time, in the order in which they came. It is safe for concurrent use.
type Limiter struct {
	runtime Runtime
	name    string

	mu      sync.Mutex
	free    int
	waiting []func(done func())
}

// NewLimiter returns a Limiter that runs up to limit tasks.
func NewLimiter(runtime Runtime, name string, limit int) *Limiter {
	return &Limiter{runtime: runtime, name: name, free: limit}
}

// Go returns at once. The task counts as running until it calls done, which it must do once, and may leave to another task.
func (l *Limiter) Go(task func(done func())) {
	l.mu.Lock()
	l.waiting = append(l.waiting, task)
	l.mu.Unlock()
	l.startNext()
}

func (l *Limiter) startNext() {
	l.mu.Lock()
	if l.free == 0 || len(l.waiting) == 0 {
		l.mu.Unlock()
		return
	}
	task := l.waiting[0]
	l.waiting[0] = nil
	l.waiting = l.waiting[1:]
	l.free--
	l.mu.Unlock()
	l.runtime.Go(l.name, func() { task(l.release) })
}

func (l *Limiter) release() {
	l.mu.Lock()
	l.free++
	l.mu.Unlock()
	l.startNext()
}

// AfterAll returns a function for each of count tasks to call once. The last call runs then, which sees all that the
// tasks have written. With no tasks, then runs at once.
func AfterAll(count int, then func()) (finished func()) {
	if count == 0 {
		then()
	}
	var left atomic.Int64
	left.Store(int64(count))
	return func() {
		if left.Add(-1) == 0 {
			then()
		}
	}
}
