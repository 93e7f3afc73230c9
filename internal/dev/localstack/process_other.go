//go:build !linux

package localstack

import "syscall"

// childAttributes keeps Ctrl-C from reaching a server before its clients have
// drained. Only Linux can kill a child when its parent dies. Elsewhere the next
// start in the same folder kills a child that was left behind.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
