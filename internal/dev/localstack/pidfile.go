package localstack

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// claimPIDFile locks the file for a child to inherit. The lock lasts exactly
// as long as that child, so a recorded id is trusted only while the lock is
// held, and a reused id is never killed. A holder whose parent has died is a
// leftover and is removed.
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
		inUse := fmt.Errorf("it is already running as process %d, started by process %d: stop that first (see %s)", child, parent, path)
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

// killGroup also reaches what the leader forked, such as a Redis snapshot writer.
func killGroup(leader int) { _ = syscall.Kill(-leader, syscall.SIGKILL) }
