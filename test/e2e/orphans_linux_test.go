package e2e

import "syscall"

// endsWithTheTests leaves no process behind even if the tests are killed.
func endsWithTheTests() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
