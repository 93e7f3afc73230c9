package localstack

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range that systems give to outgoing connections,
// so that none of those takes a killed server's port before it starts again.
const (
	firstPort    = 12000
	lastPort     = 32000
	portAttempts = 1000
	loopback     = "127.0.0.1"
)

var handedOut sync.Map

// FreePort returns a loopback port that nothing listens on, never the same one twice.
func FreePort() (int, error) {
	for range portAttempts {
		port := firstPort + rand.IntN(lastPort-firstPort)
		if _, taken := handedOut.LoadOrStore(port, true); !taken && portIsFree(port) {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no free port on %s between %d and %d", loopback, firstPort, lastPort)
}

// FreeAddr is FreePort as a loopback host:port.
func FreeAddr() (string, error) {
	port, err := FreePort()
	return loopbackAddr(port), err
}

func portIsFree(port int) bool {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", loopbackAddr(port))
	return err == nil && listener.Close() == nil
}

func loopbackAddr(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
