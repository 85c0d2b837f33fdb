// Package static embeds the styles, scripts and images of the pages.
package static

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"strings"
	"sync"
)

// Prefix is the path below which the files are served.
const Prefix = "/static/"

//go:embed css js third-party *.svg
var files embed.FS

// version is a hash of all the files, so that browsers can cache a versioned URL forever.
var version = sync.OnceValue(func() string {
	hash := sha256.New()
	_ = fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := files.ReadFile(path) // empty for a directory
		_, err := hash.Write(content)
		return err
	})
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

// URL returns the versioned URL of a file.
func URL(name string) string {
	return Prefix + name + "?v=" + version()
}

// Handler serves the files below [Prefix].
func Handler() http.Handler {
	server := http.StripPrefix(Prefix, http.FileServerFS(files))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/") {
			http.NotFound(w, r)
			return
		}
		if r.URL.Query().Get("v") == version() {
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		}
		server.ServeHTTP(w, r)
	})
}
