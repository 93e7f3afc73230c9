package localstack

import "syscall"

// childAttributes keeps Ctrl-C from reaching a server before its clients have
// drained, and has the kernel kill it when its parent dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
