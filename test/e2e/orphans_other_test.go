//go:build !linux

package e2e

import "syscall"

func endsWithTheTests() *syscall.SysProcAttr { return nil }
