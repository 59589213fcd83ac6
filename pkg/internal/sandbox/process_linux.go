package sandbox

import "syscall"

// diesWithParent leaves no process behind even if the supervisor is killed.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
