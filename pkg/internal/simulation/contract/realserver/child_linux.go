package realserver

import "syscall"

// diesWithParent leaves no process behind even if the tests panic or are killed.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
