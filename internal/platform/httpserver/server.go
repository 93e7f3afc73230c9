// Package httpserver serves an http.Handler over HTTP/1.1.
//
// Connections are fasthttp's: net/http's server would be the largest cost of a purchase.
// Handlers see the standard types, with one difference: a request's context does not end when its client leaves.
package httpserver

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"runtime/debug"
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"
)

const (
	readTimeout    = 30 * time.Second // for a whole request, from its first byte
	writeTimeout   = 30 * time.Second // for a whole answer, or for each piece of a long one
	idleTimeout    = 90 * time.Second // above nginx's 60 s, so that the proxy closes first
	maxHeaderBytes = 8 << 10
	drainTimeout   = 15 * time.Second
)

// Server is what to serve, and how much of it.
type Server struct {
	// Shortcut, if set, sees each request first, in fasthttp's own form, and reports whether it has answered.
	Shortcut func(*fasthttp.RequestCtx) bool
	Handler  http.Handler
	// MaxConnections is the number past which new connections get a 503.
	MaxConnections int
	Log            zerolog.Logger
}

// Serve runs until ctx ends, then lets requests in flight finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &fasthttp.Server{
		Handler:         s.answer,
		Concurrency:     s.MaxConnections,
		ReadTimeout:     readTimeout,
		WriteTimeout:    writeTimeout,
		IdleTimeout:     idleTimeout,
		ReadBufferSize:  maxHeaderBytes,
		CloseOnShutdown: true,
		Logger:          &s.Log, // at the debug level
		// Handlers read bodies themselves, after checking access and within their own limits.
		StreamRequestBody: true, DisablePreParseMultipartForm: true,
		NoDefaultServerHeader: true, NoDefaultContentType: true, SecureErrorLogMessage: true, LazyRequestTime: true,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listenerOfConns{listener}) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// Closing first also stops a Serve that has not begun yet.
	_ = listener.Close()
	<-failed
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if errors.Is(server.ShutdownWithContext(draining), context.DeadlineExceeded) {
		s.Log.Warn().Msg("stopping with requests still in flight")
	}
	return nil
}

func (s *Server) answer(c *fasthttp.RequestCtx) {
	defer survivePanic(&s.Log, func() { fail(c) })
	if s.Shortcut == nil || !s.Shortcut(c) {
		exchange(c, s.Handler, &s.Log)
	}
}

func survivePanic(log *zerolog.Logger, then func()) {
	if cause := recover(); cause != nil {
		if cause != http.ErrAbortHandler { //nolint:errorlint // compared as net/http does
			log.Error().Any("panic", cause).Bytes("stack", debug.Stack()).Msg("a handler panicked")
		}
		then()
	}
}

func fail(c *fasthttp.RequestCtx) { c.Error("the server failed", http.StatusInternalServerError) }

// Peer is the other end of a request's connection.
func Peer(c *fasthttp.RequestCtx) netip.AddrPort {
	address, _ := c.RemoteAddr().(*net.TCPAddr)
	peer := address.AddrPort()
	return netip.AddrPortFrom(peer.Addr().Unmap(), peer.Port())
}
