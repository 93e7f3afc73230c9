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
	"slices"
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

// Header is one header of an answer.
type Header struct{ Name, Value string }

// File is a page or an asset, in the form in which one request gets it. It is shared, and must not be changed.
type File struct {
	Content []byte
	// Tag is the ETag.
	Tag string
	// Headers go with every answer. ContentHeaders are left out of one that says that the file is not modified.
	Headers, ContentHeaders []Header
}

// resource is a file ready to serve. It is compressed once, when it is loaded.
type resource struct{ plain, gzipped File }

func newResource(name string, content []byte) resource {
	var gzipped bytes.Buffer
	// The errors can be ignored: the level is valid, and writing to a buffer cannot fail.
	writer, _ := gzip.NewWriterLevel(&gzipped, gzip.BestCompression)
	_, _ = writer.Write(content)
	_ = writer.Close()
	digest := sha256.Sum256(content)
	tag := fmt.Sprintf(`W/"%x"`, digest[:8])
	mediaType := Header{"Content-Type", cmp.Or(mediaTypes[path.Ext(name)], "text/plain; charset=utf-8")}
	encoding := Header{"Content-Encoding", "gzip"}
	return resource{
		plain:   File{Content: content, Tag: tag, ContentHeaders: []Header{mediaType}},
		gzipped: File{Content: gzipped.Bytes(), Tag: tag, ContentHeaders: []Header{mediaType, encoding}},
	}
}

// withCaching returns a copy that has all its headers, with this Cache-Control.
func (r resource) withCaching(caching string) *resource {
	r.plain.Headers = []Header{
		{"Cache-Control", caching},
		{"Content-Security-Policy", policy},
		// WeChat Pay's H5 page refuses a buyer whose browser does not name the site that they come from.
		{"Referrer-Policy", "strict-origin"},
		{"X-Content-Type-Options", "nosniff"},
		{"ETag", r.plain.Tag},
		{"Vary", "Accept-Encoding"},
	}
	r.gzipped.Headers = r.plain.Headers
	return &r
}

// encodedFor picks the form that an Accept-Encoding header asks for.
func (r *resource) encodedFor(acceptEncoding []byte) *File {
	// Every browser's header begins so, and the pattern takes much longer to say the same.
	if bytes.HasPrefix(acceptEncoding, []byte("gzip,")) || acceptsGzip.Match(acceptEncoding) {
		return &r.gzipped
	}
	return &r.plain
}

func (f *File) serve(w http.ResponseWriter, r *http.Request) {
	for _, header := range slices.Concat(f.Headers, f.ContentHeaders) {
		w.Header().Set(header.Name, header.Value)
	}
	// ServeContent leaves out the length of compressed content, and HEAD would then differ from GET.
	w.Header().Set("Content-Length", strconv.Itoa(len(f.Content)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(f.Content))
}
