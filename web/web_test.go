package web

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

func fetch(path string, headers ...string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	Serve(response, request)
	return response
}

func linkedFrom(page string) []string {
	return regexp.MustCompile(AssetPrefix+`[^"]+`).FindAllString(fetch(page).Body.String(), -1)
}

func TestStorefrontFirstLoadIsSmall(t *testing.T) {
	const limit = 150_000
	paths := append(linkedFrom("/"), "/")
	list := strings.Join(paths, " ")
	loadedOnDemand := regexp.MustCompile(`uplot|uqr|gcoord|altcha|noble-hashes`)
	if !strings.Contains(list, "vendor/preact.js") || loadedOnDemand.MatchString(list) {
		t.Errorf("the storefront should name every module it starts with and no other, but names %s", list)
	}
	total := 0
	for _, path := range paths {
		total += fetch(path, "Accept-Encoding", "gzip, br").Body.Len()
	}
	t.Logf("%d files, %d bytes", len(paths), total)
	if total > limit {
		t.Errorf("the first load is %d bytes, above %d", total, limit)
	}
}

func TestFilesAreCacheableAndPagesAreChecked(t *testing.T) {
	for page := range Pages {
		response := fetch(page)
		policy := response.Header().Get("Content-Security-Policy")
		if !strings.Contains(policy, "script-src 'self';") || strings.Contains(policy, "unsafe") ||
			response.Header().Get("Cache-Control") != "no-cache" {
			t.Errorf("%s has the headers %v", page, response.Header())
		}
		if policy := response.Header().Get("Referrer-Policy"); policy != "strict-origin" {
			t.Errorf("%s has the referrer policy %q, and WeChat Pay must be told the origin", page, policy)
		}
		status := fetch(page, "If-None-Match", response.Header().Get("ETag")).Code
		if status != http.StatusNotModified {
			t.Errorf("%s, unchanged: status %d", page, status)
		}
		for _, path := range linkedFrom(page) {
			file := fetch(path)
			if file.Code != http.StatusOK || !strings.Contains(file.Header().Get("Cache-Control"), "immutable") {
				t.Errorf("%s: status %d with %v", path, file.Code, file.Header())
			}
		}
	}
	other := fetch(AssetPrefix + "older/storefront/main.js")
	if other.Code != http.StatusOK || other.Header().Get("Cache-Control") != "no-cache" {
		t.Errorf("another version's file: status %d with %v", other.Code, other.Header())
	}
	if status := fetch(AssetPrefix + "x/../web.go").Code; status != http.StatusNotFound {
		t.Errorf("a file that is not embedded: status %d", status)
	}
}

func TestCompressionFollowsTheRequest(t *testing.T) {
	for accepted, want := range map[string]string{
		"": "", "br": "", "gzip;q=0": "", "gzip": "gzip", "br, GZIP; q=0.5": "gzip", "gzip, deflate": "gzip",
	} {
		if got := fetch("/", "Accept-Encoding", accepted).Header().Get("Content-Encoding"); got != want {
			t.Errorf("accepting %q gave %q", accepted, got)
		}
	}
}
