package web

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"time"
)

// mediaTypes is used instead of the host's MIME table, where a wrong entry for .js would make every page blank.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}

var acceptsGzip = regexp.MustCompile(`(?i)\bgzip\s*(,|$|;\s*q=(1|0\.0*[1-9]))`)

// resource is a file ready to serve. It is compressed once, when it is loaded, and tag is its ETag.
type resource struct {
	mediaType, tag string
	plain, gzipped []byte
}

func newResource(name string, content []byte) *resource {
	var gzipped bytes.Buffer
	// The errors can be ignored: the level is valid, and writing to a buffer cannot fail.
	writer, _ := gzip.NewWriterLevel(&gzipped, gzip.BestCompression)
	_, _ = writer.Write(content)
	_ = writer.Close()
	digest := sha256.Sum256(content)
	return &resource{
		mediaType: cmp.Or(mediaTypes[path.Ext(name)], "text/plain; charset=utf-8"),
		tag:       fmt.Sprintf(`W/"%x"`, digest[:8]),
		plain:     content,
		gzipped:   gzipped.Bytes(),
	}
}

func (f *resource) serve(w http.ResponseWriter, r *http.Request) {
	content := f.plain
	if acceptsGzip.MatchString(r.Header.Get("Accept-Encoding")) {
		content = f.gzipped
		w.Header().Set("Content-Encoding", "gzip")
	}
	w.Header().Set("Content-Type", f.mediaType)
	w.Header().Set("ETag", f.tag)
	w.Header().Set("Vary", "Accept-Encoding")
	// ServeContent leaves out the length of compressed content, and HEAD would then differ from GET.
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
