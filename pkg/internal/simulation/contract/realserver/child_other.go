//go:build !linux

package realserver

import "syscall"

// diesWithParent can do nothing here: only Linux ends a child whose parent was killed.
func diesWithParent() *syscall.SysProcAttr { return nil }
