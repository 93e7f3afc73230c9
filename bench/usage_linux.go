package main

import (
	"time"

	"github.com/prometheus/procfs"
)

func processUsage(pid int) (usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, err
	}
	stat, err := process.Stat()
	return usage{cpu: time.Duration(stat.CPUTime() * float64(time.Second)), rssBytes: stat.ResidentMemory()}, err
}
