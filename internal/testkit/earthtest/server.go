// Package earthtest serves made-up Earth data, for tests and examples: a STAC
// catalogue, Sentinel-2 scenes and the tiles of the built-in products. No pixel
// of it is real.
package earthtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Server is an [http.Handler] for a catalogue at its root, and for files.
// The zero Server has neither.
type Server struct {
	mu     sync.Mutex
	files  map[string]func() []byte
	scenes []*Scene
}

// AddFile serves what content returns at a path, in place of any file there.
func (s *Server) AddFile(path string, content func() []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		s.files = map[string]func() []byte{}
	}
	s.files["/"+path] = sync.OnceValue(content)
}

// AddScene lists a scene, and serves its assets.
func (s *Server) AddScene(scene *Scene) {
	for _, asset := range assets {
		s.AddFile(scene.path(asset), func() []byte { return scene.image(asset).Bytes() })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scenes = append(s.scenes, scene)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	file, scenes := s.files[r.URL.Path], s.scenes
	s.mu.Unlock()
	switch {
	case r.Method == http.MethodPost && r.URL.Path == "/search":
		search(w, r, scenes)
	case file == nil:
		http.NotFound(w, r)
	default:
		data := file()
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE(data)))
		http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(data))
	}
}

const pageSize = 50

// search answers in pages. Like some real catalogues, it ignores a part of the
// question: the place.
func search(w http.ResponseWriter, r *http.Request, scenes []*Scene) {
	var q struct {
		IDs      []string
		Datetime string
		Skip     int
	}
	if err := json.NewDecoder(r.Body).Decode(&q); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	from, to, _ := strings.Cut(q.Datetime, "/")
	scenes = slices.DeleteFunc(slices.Clone(scenes), func(s *Scene) bool {
		taken := s.Time.Format(time.RFC3339)
		return q.IDs != nil && !slices.Contains(q.IDs, s.ID) || q.Datetime != "" && (taken < from || taken > to)
	})
	features, links := []object{}, []object{}
	for _, scene := range scenes[min(q.Skip, len(scenes)):min(q.Skip+pageSize, len(scenes))] {
		features = append(features, scene.item("http://"+r.Host))
	}
	if len(features) == pageSize {
		next := object{"skip": q.Skip + pageSize}
		links = append(links, object{"rel": "next", "href": "/search", "method": "POST", "merge": true, "body": next})
	}
	_ = json.NewEncoder(w).Encode(object{"type": "FeatureCollection", "features": features, "links": links}) // the client has gone
}

type object = map[string]any
