package localstack

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// claimPIDFile opens and locks NAME.pid in dir. The caller passes the open file to the child that it starts,
// so the lock is held for exactly as long as that child lives.
//
// If the file is locked already, the process recorded in it is still running. That process is killed if its parent
// has died, and otherwise the claim fails. The id in an unlocked file is ignored, because the system may have given
// it to an unrelated process since.
func claimPIDFile(ctx context.Context, dir, name string) (*os.File, error) {
	path := filepath.Join(dir, name+".pid")
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = poll(ctx, func(context.Context) error {
		if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			return file.Truncate(0)
		}
		var child, parent int
		if _, err := fmt.Fscan(io.NewSectionReader(file, 0, 64), &child, &parent); err != nil || child <= 1 {
			return fmt.Errorf("%s is locked by an unknown process", path)
		}
		inUse := fmt.Errorf("it is already running as process %d, started by process %d: stop that first (see %s)",
			child, parent, path)
		switch {
		case !alive(parent):
			killGroup(child)
		case alive(child):
			return giveUp(inUse)
		}
		return inUse
	})
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func recordPIDs(file *os.File, child int) error {
	_, err := fmt.Fprintln(file, child, os.Getpid())
	return err
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

// killGroup kills a process and those that it forked, such as the one with which Redis writes a snapshot.
func killGroup(leader int) { _ = syscall.Kill(-leader, syscall.SIGKILL) }
