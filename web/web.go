// Package web embeds and serves the storefront, the console and the API reference.
package web

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"
)

//go:embed page.html shared storefront console reference vendor/*.js vendor/*.css vendor/*.LICENSE
var files embed.FS

// AssetPrefix starts the path of every file that a page loads. The next path segment is a fingerprint of all those
// files, so that browsers can cache them until one changes.
const AssetPrefix = "/assets/"

// policy is the Content-Security-Policy of every page. It allows images from any HTTPS host, because shop pictures may
// be anywhere. It requires Trusted Types, so that any attempt to parse a string as HTML throws.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' https:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Pages maps the path of each page to the folder of its main.js and styles.
var Pages = map[string]string{"/": "storefront", "/console": "console", "/docs": "reference"}

type site struct {
	fingerprint   string
	pages, assets map[string]*resource
}

var load = sync.OnceValue(func() *site {
	s := &site{pages: map[string]*resource{}, assets: map[string]*resource{}}
	digest := sha256.New()
	// Reading embedded files cannot fail.
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			content, _ := files.ReadFile(name)
			s.assets[name] = newResource(name, content)
			digest.Write([]byte(name + s.assets[name].tag))
		}
		return nil
	})
	s.fingerprint = hex.EncodeToString(digest.Sum(nil)[:6])
	for route, folder := range Pages {
		s.pages[route] = newResource("page.html", s.render(folder))
	}
	return s
})

// Serve answers a request for one of Pages, or for a file under AssetPrefix.
func Serve(w http.ResponseWriter, r *http.Request) {
	s := load()
	found := s.pages[r.URL.Path]
	caching := "no-cache"
	if found == nil {
		fingerprint, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, AssetPrefix), "/")
		found = s.assets[name]
		// During a rolling upgrade, a page may ask for a file of another version. It gets this version's file, which
		// must then not be cached under that path.
		if fingerprint == s.fingerprint {
			caching = "public, max-age=31536000, immutable"
		}
	}
	if found == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", caching)
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	found.serve(w, r)
}

func (s *site) render(folder string) []byte {
	shared, _ := fs.Glob(files, "shared/styles/*.css")
	own, _ := fs.Glob(files, folder+"/styles/*.css")
	var page strings.Builder
	err := template.Must(template.ParseFS(files, "page.html")).Execute(&page, map[string]any{
		"App": folder, "Base": AssetPrefix + s.fingerprint,
		"Styles": append(shared, own...), "Modules": s.withImports(nil, folder+"/main.js"),
	})
	if err != nil {
		// The template is embedded, so this is a mistake in the source.
		panic(err)
	}
	return []byte(page.String())
}

var staticImport = regexp.MustCompile(`(?m)^(?:import|export)\b[^;]*?from ?['"](\.[^'"]+)['"]`)

// withImports adds a module and everything it imports to found, so that a page can fetch them all in parallel.
func (s *site) withImports(found []string, module string) []string {
	if slices.Contains(found, module) || s.assets[module] == nil {
		return found
	}
	found = append(found, module)
	for _, match := range staticImport.FindAllSubmatch(s.assets[module].plain, -1) {
		found = s.withImports(found, path.Join(path.Dir(module), string(match[1])))
	}
	return found
}
