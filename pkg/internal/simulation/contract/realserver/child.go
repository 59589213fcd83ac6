package realserver

import (
	"os"
	"os/exec"
	"runtime"
)

// child is a program that runs until it is killed.
type child struct {
	command *exec.Cmd
	log     string
	ended   chan struct{}
}

func startChild(path string, args []string, log string) (*child, error) {
	output, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	c := &child{command: exec.Command(path, args...), log: log, ended: make(chan struct{})}
	// An empty environment has no proxy and no other cluster to be led to.
	c.command.Env, c.command.Stdout, c.command.Stderr, c.command.SysProcAttr = []string{}, output, output, diesWithParent()

	started := make(chan error)
	go func() {
		defer close(c.ended)
		runtime.LockOSThread() // the kernel ties a child's life to the thread that started it
		defer runtime.UnlockOSThread()
		err := c.command.Start()
		started <- err
		if err == nil {
			_ = c.command.Wait() // its log says why it ended
		}
	}()
	return c, <-started
}

func (c *child) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

func (c *child) kill() {
	_ = c.command.Process.Kill() // it may have ended by itself
	<-c.ended
}

func (c *child) endOfLog() string {
	const size = 2048
	text, err := os.ReadFile(c.log)
	if err != nil {
		return err.Error()
	}
	return string(text[max(0, len(text)-size):])
}
