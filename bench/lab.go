package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"snapup/internal/dev/localstack"
)

// lab is what all the measurements of a run share.
type lab struct {
	opts        *options
	dir         string
	wrk, script string
	mysql       *localstack.MySQL
	deployments int
	// stores names the versions of the private Redis and MySQL.
	stores string
}

func openLab(ctx context.Context, opts *options) (_ *lab, err error) {
	l := &lab{opts: opts}
	if l.wrk, err = localstack.FindProgram("wrk"); err != nil {
		return nil, err
	}
	// Not the system's temporary folder, which may be memory, where a disk sync costs nothing.
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return nil, err
	}
	if l.dir, err = os.MkdirTemp(cache, "snapup-bench-"); err != nil {
		return nil, err
	}
	l.script = filepath.Join(l.dir, "requests.lua")
	if err = os.WriteFile(l.script, requestScript, 0o600); err == nil {
		l.mysql, err = localstack.StartMySQL(ctx, localstack.MySQLOptions{Dir: filepath.Join(l.dir, "mysql"), Flags: opts.mysqlFlags()})
	}
	if err != nil {
		os.RemoveAll(l.dir)
		return nil, err
	}
	return l, nil
}

func (l *lab) close(progress io.Writer) {
	l.mysql.Kill()
	if l.opts.Keep {
		fmt.Fprintln(progress, "logs and data are in", l.dir)
		return
	}
	os.RemoveAll(l.dir)
}

func (l *lab) measure(ctx context.Context, s *series) (sample, error) {
	d, err := l.deploy(ctx, s.peer)
	if err != nil {
		return sample{}, err
	}
	defer d.close(ctx)
	result, err := s.scenario.measure(ctx, d)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w%s", err, d.logTails())
	}
	return result, err
}

func (l *lab) conditions() string {
	o := l.opts
	facts := []string{
		fmt.Sprintf("%s/%s, %d cores shared by every process", runtime.GOOS, runtime.GOARCH, runtime.NumCPU()),
		fmt.Sprintf("wrk -t1 -c%d -d%s", o.Connections, o.Duration),
		fmt.Sprintf("rounds: %d, workers: %d, sales: %d, backlog: %d, big sale: %d", o.Rounds, o.Workers, o.Sales, o.Backlog, o.Units),
	}
	if l.stores != "" {
		facts = append(facts, l.stores)
	}
	return strings.Join(append(facts, o.Env...), "; ") + ".\n"
}
