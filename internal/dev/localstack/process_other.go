//go:build !linux

package localstack

import "syscall"

// childAttributes keeps Ctrl-C from reaching a server before its clients have
// drained. There is no parent-death signal here: the next start removes a leftover.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
