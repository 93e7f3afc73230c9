package localstack

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range that systems give to outgoing connections.
// Otherwise such a connection could take a killed server's port before the server starts again.
const (
	firstPort    = 12000
	lastPort     = 32000
	portAttempts = 1000
	loopback     = "127.0.0.1"
)

// reservations keeps the UDP sockets of reservePort open, which the garbage collector would otherwise close.
var reservations sync.Map

// FreePort returns a loopback TCP port that nothing listens on. Until this process ends, FreePort does not return
// that port again, here or in any other process.
func FreePort() (int, error) {
	for range portAttempts {
		port := firstPort + rand.IntN(lastPort-firstPort)
		if portIsFree(port) && reservePort(port) {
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

// reservePort binds the UDP port of the same number, as a lock that every process can see. Without it, tests of
// another package could take the TCP port before its server has started, or while that server is killed.
func reservePort(port int) bool {
	socket, err := new(net.ListenConfig).ListenPacket(context.Background(), "udp", loopbackAddr(port))
	if err != nil {
		return false
	}
	reservations.Store(port, socket)
	return true
}

func portIsFree(port int) bool {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", loopbackAddr(port))
	return err == nil && listener.Close() == nil
}

func loopbackAddr(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
