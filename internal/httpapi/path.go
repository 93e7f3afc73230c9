package httpapi

import (
	"bytes"
	"net/url"
)

// apiPrefix is what the course's pages put before every path. Each route answers with and without it.
const apiPrefix = "/api"

// routePath turns a path as the client wrote it into the path that routes are matched against,
// for hot routes and the router alike. It decodes percent-escapes and removes one apiPrefix.
//
// It reports false for a path with a doubled slash, an escaped slash, or a "." or ".." segment. Such a path is
// refused and not tidied, so that a proxy's rule about a path cannot be evaded by another spelling of it.
//
// It allocates only if the path has an escape.
func routePath(raw []byte) (path []byte, ok bool) {
	path = raw
	if bytes.IndexByte(raw, '%') >= 0 {
		decoded, err := url.PathUnescape(string(raw))
		path = []byte(decoded)
		if err != nil || bytes.Count(path, []byte("/")) != bytes.Count(raw, []byte("/")) {
			return nil, false
		}
	}
	if bytes.Contains(path, []byte("//")) || hasDotSegment(path) {
		return nil, false
	}
	if bytes.HasPrefix(path, []byte(apiPrefix+"/")) {
		path = path[len(apiPrefix):]
	}
	return path, true
}

func hasDotSegment(path []byte) bool {
	if bytes.IndexByte(path, '.') < 0 {
		return false
	}
	for segment := range bytes.SplitSeq(path, []byte("/")) {
		if string(segment) == "." || string(segment) == ".." {
			return true
		}
	}
	return false
}
