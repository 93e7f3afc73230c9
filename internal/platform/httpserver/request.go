package httpserver

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/valyala/fasthttp"
)

// unknownLength is the length that fasthttp and net/http give to a body whose size is not announced.
const unknownLength = -1

// Peer returns the address of the other end of a request's connection.
func Peer(c *fasthttp.RequestCtx) netip.AddrPort {
	address, _ := c.RemoteAddr().(*net.TCPAddr)
	peer := address.AddrPort()
	return netip.AddrPortFrom(peer.Addr().Unmap(), peer.Port())
}

// RawPath returns a request's path exactly as the client wrote it, without scheme, host, query or fragment.
// The standard handler's URL is made from the same bytes. A Shortcut should use it in place of c.Path,
// which merges slashes and resolves dots, so that both agree on what was asked for.
func RawPath(c *fasthttp.RequestCtx) []byte {
	// In a request without a Host header, fasthttp would take the first segment of such a path for the host.
	if target := c.RequestURI(); bytes.HasPrefix(target, []byte("//")) {
		if end := bytes.IndexAny(target, "?#"); end >= 0 {
			return target[:end]
		}
		return target
	}
	if path := c.URI().PathOriginal(); len(path) > 0 {
		return path
	}
	return c.Path() // The target is a host without a path, which stands for "/".
}

func hasBody(c *fasthttp.RequestCtx) bool {
	length := c.Request.Header.ContentLength()
	return length > 0 || length == unknownLength
}

// newRequest converts a request to the standard type. It copies every value, because fasthttp reuses its buffers
// and a handler may keep the strings.
func newRequest(c *fasthttp.RequestCtx) (*http.Request, error) {
	address, err := url.ParseRequestURI(string(RawPath(c)))
	if err != nil {
		return nil, err
	}
	address.RawQuery = string(c.URI().QueryString())
	r := &http.Request{
		Method: string(c.Method()), URL: address, RequestURI: string(c.RequestURI()),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Host: string(c.Host()), RemoteAddr: Peer(c).String(), Header: http.Header{}, Body: http.NoBody,
	}
	if !c.Request.Header.IsHTTP11() {
		r.Proto, r.ProtoMinor = "HTTP/1.0", 0
	}
	for name, value := range c.Request.Header.All() {
		r.Header[string(name)] = append(r.Header[string(name)], string(value))
	}
	if hasBody(c) {
		length := c.Request.Header.ContentLength()
		r.ContentLength = int64(length)
		r.Body = &requestBody{Reader: c.RequestBodyStream(), remaining: length}
	}
	return r, nil
}

// requestBody reports a body that was cut off as an error. fasthttp's own reader would end it with a plain io.EOF.
type requestBody struct {
	io.Reader
	// remaining is the announced length less what has been read. It is negative if no length was announced.
	remaining int
}

func (b *requestBody) Read(into []byte) (int, error) {
	n, err := b.Reader.Read(into)
	b.remaining -= n
	if b.remaining > 0 && errors.Is(err, io.EOF) {
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

func (b *requestBody) Close() error { return nil }
