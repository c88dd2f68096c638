package worktree

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// An objectFormat is how a repository names its objects: "sha1" or "sha256".
type objectFormat string

func header(kind string, content []byte) []byte {
	return fmt.Appendf(nil, "%s %d\x00", kind, len(content))
}

// id returns the name that git gives an object.
func (f objectFormat) id(kind string, content []byte) string {
	hasher := sha1.New()
	if f == "sha256" {
		hasher = sha256.New()
	}
	hasher.Write(header(kind, content))
	hasher.Write(content)
	return hex.EncodeToString(hasher.Sum(nil))
}

// tree makes the git tree of the leading entries whose names begin with prefix, and returns
// its id and the entries that are left. put is given each tree object, and returns its id.
func tree(entries []string, prefix string, put func(kind string, content []byte) string) (treeID string, rest []string) {
	content := make([]byte, 0, 1<<10)
	for len(entries) > 0 {
		name, inside := strings.CutPrefix(nameOf(entries[0]), prefix)
		if !inside {
			break
		}
		mode, id := modeAndID(entries[0])
		name, _, isFolder := strings.Cut(name, "/")
		if isFolder {
			mode = "40000"
			id, entries = tree(entries, prefix+name+"/", put)
		} else {
			entries = entries[1:]
		}
		content = append(append(content, mode...), ' ')
		content = append(append(content, name...), 0)
		content, _ = hex.AppendDecode(content, []byte(id)) // git printed it
	}
	return put("tree", content), entries
}

// Tree returns the id that a commit of the files would have as its tree: all tracked files,
// and the selected untracked ones. The repository need not hold it.
func (s *Snapshot) Tree() string {
	id, _ := tree(s.all, "", s.format.id)
	return id
}

// WriteTrees writes two trees that differ as two snapshots do into a folder of git objects.
// They hold only the files that differ. A file that is not in contents keeps its id, so git
// must find it elsewhere. exact says that each content that was used is the file's own.
func WriteTrees(objects string, before, after *Snapshot, contents Contents) (trees []string, exact bool, err error) {
	put := func(kind string, content []byte) string {
		id := before.format.id(kind, content)
		err = errors.Join(err, writeObject(filepath.Join(objects, id[:2], id[2:]), append(header(kind, content), content...)))
		return id
	}
	exact = true
	for _, entries := range [][]string{without(before.all, after.all), without(after.all, before.all)} {
		for i, entry := range entries {
			mode, id := modeAndID(entry)
			content, held := contents[id]
			if !held {
				continue
			}
			// Two versions of a file must not look the same because what differs was not kept.
			if bytes.Equal(content, []byte{0}) {
				content = []byte("\x00" + id)
			}
			written := put("blob", content)
			exact = exact && written == id
			entries[i] = mode + " " + written + " 0\t" + nameOf(entry)
		}
		id, _ := tree(entries, "", put)
		trees = append(trees, id)
	}
	return trees, exact, err
}

func writeObject(file string, object []byte) error {
	var compressed bytes.Buffer
	w := zlib.NewWriter(&compressed)
	_, err := w.Write(object)
	return errors.Join(err, w.Close(), os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, compressed.Bytes(), 0o600))
}
