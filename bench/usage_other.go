//go:build !linux

package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"time"
)

func processUsage(pid int) (usage, error) {
	output, err := exec.Command("ps", "-o", "time=", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return usage{}, err
	}
	var minutes, seconds float64
	var kilobytes int
	_, err = fmt.Sscanf(string(output), "%f:%f %d", &minutes, &seconds, &kilobytes)
	return usage{cpu: time.Duration((minutes*60 + seconds) * float64(time.Second)), rssBytes: kilobytes << 10}, err
}
