package leaks

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/base64"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/docket/docket/internal/testkit/prooftest"
)

// search returns the places where each marker is, by its number.
func (w *world) search() map[int][]string {
	// The user's own commits hold secrets, which are not Docket's doing.
	w.inputs[w.path(".git/COMMIT_EDITMSG")] = true
	committed := w.must(w.run("", "git", "rev-list", "--objects", "--no-object-names", "--branches"))

	found := map[int][]string{}
	w.check(filepath.WalkDir(w.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || w.inputs[path] {
			return err
		}
		place := filepath.ToSlash(strings.TrimPrefix(path, w.dir+string(filepath.Separator)))
		contents := [][]byte{[]byte(place)}
		switch {
		case entry.IsDir() && strings.HasSuffix(path, ".git"):
			contents = append(contents, w.gitObjects(path, committed))
		case entry.Type().IsRegular():
			data := prooftest.Must(os.ReadFile(path))
			contents = append(contents, data)
			if bytes.HasPrefix(data, []byte("SQLite format 3")) {
				contents = append(contents, w.cells(path)...)
			}
		}
		for _, n := range markersIn(contents...) {
			found[n] = append(found[n], place)
		}
		return nil
	}))
	return found
}

// gitObjects returns the content of a repository's objects, reachable or not, but for those whose ids are in except.
func (w *world) gitObjects(dir, except string) []byte {
	ids := w.must(w.run("", "git", "--git-dir", dir, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)"))
	wanted := slices.DeleteFunc(slices.Collect(strings.Lines(ids)), func(id string) bool { return strings.Contains(except, id) })
	return []byte(w.must(w.run(strings.Join(wanted, ""), "git", "--git-dir", dir, "cat-file", "--batch")))
}

// cells returns every value of a database. In its file, a long one is cut into pages.
func (w *world) cells(path string) (cells [][]byte) {
	db := prooftest.Must(sql.Open("sqlite", path))
	defer db.Close()
	column := func(query string) (values [][]byte) {
		rows := prooftest.Must(db.QueryContext(w.Context(), query))
		defer rows.Close()
		for rows.Next() {
			var value []byte
			w.check(rows.Scan(&value))
			values = append(values, value)
		}
		w.check(rows.Err())
		return values
	}
	const queries = `SELECT format('SELECT "%w" FROM "%w"', c.name, t.name)
		FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type != 'INTEGER'`
	for _, query := range column(queries) {
		cells = append(cells, column(string(query))...)
	}
	return cells
}

// markersIn returns the numbers of the markers in any of the contents, or in what is packed inside them.
func markersIn(contents ...[]byte) []int {
	found := map[int]bool{}
	for len(contents) > 0 {
		data := contents[0]
		contents = append(contents[1:], unpack(data)...)
		for _, prefix := range []string{markerPrefix, strings.ToUpper(markerPrefix)} {
			for _, after := range bytes.Split(data, []byte(prefix))[1:] {
				if n, err := strconv.Atoi(string(after[:min(4, len(after))])); err == nil {
					found[n] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

var unzstd = prooftest.Must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(64<<20)))

// unpack returns what zstd, gzip and base64 hide anywhere in data. Each decoder
// gives what it has read by the time that it meets other bytes, so its error is no matter.
func unpack(data []byte) (inside [][]byte) {
	word := 0 // where the present run of base64 letters began
	for i := 0; i <= len(data); i++ {
		rest := data[i:]
		switch {
		case bytes.HasPrefix(rest, []byte("\x28\xb5\x2f\xfd")) && unzstd.Reset(bytes.NewReader(rest)) == nil:
			content, _ := io.ReadAll(unzstd)
			inside = append(inside, content)
		case bytes.HasPrefix(rest, []byte("\x1f\x8b\x08")):
			if r, err := gzip.NewReader(bytes.NewReader(rest)); err == nil {
				content, _ := io.ReadAll(r)
				inside = append(inside, content)
			}
		}
		if len(rest) > 0 && isBase64(rest[0]) {
			continue
		}
		if i-word >= 40 {
			content, _ := base64.RawStdEncoding.AppendDecode(nil, data[word:i])
			inside = append(inside, content)
		}
		word = i + 1
	}
	return inside
}

func isBase64(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '+' || c == '/'
}

func TestTheSearchUnpacks(t *testing.T) {
	packers := map[string]func([]byte) []byte{
		"base64": func(data []byte) []byte { return base64.StdEncoding.AppendEncode(nil, data) },
		"zstd":   func(data []byte) []byte { return prooftest.Must(zstd.NewWriter(nil)).EncodeAll(data, nil) },
		"gzip": func(data []byte) []byte {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			prooftest.Must(w.Write(data))
			if err := w.Close(); err != nil {
				t.Fatal(err)
			}
			return packed.Bytes()
		},
	}
	text := []byte(strings.Repeat(markerPrefix+" ", 20) + markerText(7))
	for outer, packOuter := range packers {
		for inner, packInner := range packers {
			data := slices.Concat([]byte("before "), packOuter(packInner(text)), []byte(" after"))
			if bytes.Contains(data, []byte(markerText(7))) {
				t.Errorf("%s in %s does not hide the marker", inner, outer)
			}
			if got := markersIn(data); !slices.Equal(got, []int{7}) {
				t.Errorf("%s in %s: found %v", inner, outer, got)
			}
		}
	}
}
