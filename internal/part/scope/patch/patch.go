// Package patch reads the diffs that git writes: ordinary ones, and the
// combined ones of merges. A placement is redone from a sealed diff without
// git, so what this package makes of given bytes must never change.
package patch

import (
	"fmt"
	"strconv"
	"strings"
)

// A File is one file's part of a diff.
type File struct {
	Old, New string // its paths; Old is empty if it was added, New if it was deleted
	Form     Form
	Lines    []Line // of all its hunks, in order; none unless Form is Text
}

// A Form says whether a change has lines to read, and if not, why not.
type Form string

// The forms of a change.
const (
	Text      Form = "text"
	Binary    Form = "binary"
	Submodule Form = "submodule"
	Symlink   Form = "symbolic link"
	Renamed   Form = "renamed only"
	Mode      Form = "mode only"
	Empty     Form = "empty file"
)

// A Line is one line of a hunk, without its marker.
type Line struct {
	Op     Op
	Number int // in the new file, or in the old one if that is deleted
	Text   string
}

// An Op is what a diff does to a line.
type Op byte

// In a merge, a line is added or removed only if it is so against every parent.
const (
	Context Op = ' '
	Added   Op = '+'
	Removed Op = '-'
)

// Path returns the file's new path, or its old one if it was deleted.
func (f *File) Path() string {
	if f.New == "" {
		return f.Old
	}
	return f.New
}

// Paths returns each path that the change touches: two for a rename.
func (f *File) Paths() []string {
	if f.Old != "" && f.New != "" && f.Old != f.New {
		return []string{f.Old, f.New}
	}
	return []string{f.Path()}
}

// Parse splits a diff into its files. An empty diff has none.
func Parse(diff string) ([]File, error) {
	var files []File
	var current *section
	number := 0
	for line := range strings.Lines(diff) {
		number++
		line = strings.TrimSuffix(line, "\n")
		var err error
		switch {
		case strings.HasPrefix(line, "diff --"):
			if files, err = current.appendTo(files); err == nil {
				current, err = newSection(line)
			}
		case current == nil:
			err = fmt.Errorf("%.40q comes before any file", line)
		case strings.HasPrefix(line, "@@"):
			err = current.startHunk(line)
		case current.parents > 0:
			err = current.hunkLine(line)
		default:
			err = current.headerLine(line)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d of the diff: %w", number, err)
		}
	}
	return current.appendTo(files)
}

// A section is a File while it is being read.
type section struct {
	File
	added, deleted bool
	opaque         Form // set if the file is not text, whatever hunks follow
	modeChanged    bool
	parents        int // marker columns in a hunk; 0 before the first hunk
	oldAt, newAt   int
}

func newSection(line string) (*section, error) {
	s := new(section)
	if name, ok := strings.CutPrefix(line, "diff --cc "); ok {
		var err error
		s.Old, err = unquote(name)
		s.New = s.Old
		return s, err
	}
	names, ok := strings.CutPrefix(line, "diff --git ")
	if !ok {
		return nil, fmt.Errorf("%.40q is not a header of git's", line)
	}
	// Names may hold spaces, so the line can be split only if both are the
	// same. If they differ, "rename" lines follow.
	half := len(names) / 2
	a, errA := unquote(names[:half])
	b, errB := unquote(names[min(half+1, len(names)):])
	if name, ok := strings.CutPrefix(a, "a/"); ok && errA == nil && errB == nil && b == "b/"+name {
		s.Old, s.New = name, name
	}
	return s, nil
}

func (s *section) headerLine(line string) (err error) {
	key, rest, _ := strings.Cut(line, " ")
	switch key {
	case "rename", "copy":
		side, name, _ := strings.Cut(rest, " ")
		if side == "from" {
			s.Old, err = unquote(name)
		} else {
			s.New, err = unquote(name)
		}
		return err
	case "Binary":
		s.opaque = Binary
	case "index", "new", "deleted", "old", "mode":
		s.added = s.added || strings.HasPrefix(line, "new file ")
		s.deleted = s.deleted || key == "deleted"
		s.modeChanged = s.modeChanged || key == "old" || key == "mode"
		if key != "old" {
			s.noteMode(line[strings.LastIndexAny(line, " .,")+1:])
		}
	case "similarity", "dissimilarity", "---", "+++":
	default:
		return fmt.Errorf("%.40q is not a header of git's", line)
	}
	return nil
}

func (s *section) noteMode(mode string) {
	switch mode {
	case "160000":
		s.opaque = Submodule
	case "120000":
		s.opaque = Symlink
	}
}

// startHunk reads "@@ -1,4 +1,5 @@", which has one more @ and one more range
// for each further parent.
func (s *section) startHunk(line string) error {
	fields := strings.Fields(line)
	s.parents = len(fields[0]) - 1
	if len(fields) < s.parents+2 {
		return fmt.Errorf("%.40q is not a hunk header", line)
	}
	var errOld, errNew error
	s.oldAt, errOld = rangeStart(fields[1])
	s.newAt, errNew = rangeStart(fields[s.parents+1])
	if errOld != nil || errNew != nil {
		return fmt.Errorf("%.40q is not a hunk header", line)
	}
	return nil
}

func rangeStart(field string) (int, error) {
	start, _, _ := strings.Cut(field[1:], ",")
	n, err := strconv.ParseUint(start, 10, 30)
	return int(n), err
}

func (s *section) hunkLine(line string) error {
	if strings.HasPrefix(line, `\`) { // "\ No newline at end of file"
		return nil
	}
	if len(line) < s.parents || strings.Trim(line[:s.parents], " +-") != "" {
		return fmt.Errorf("%.40q is not a line of a hunk", line)
	}
	markers := line[:s.parents]
	// Mixed markers mean that the line is as one of a merge's parents had it.
	if strings.Count(markers, markers[:1]) == s.parents {
		number := max(s.newAt, 1)
		if s.deleted {
			number = s.oldAt
		}
		s.Lines = append(s.Lines, Line{Op(markers[0]), number, line[s.parents:]})
	}
	s.oldAt++ // only used for a deleted file, where every line is an old one
	if !strings.Contains(markers, "-") {
		s.newAt++
	}
	return nil
}

func (s *section) appendTo(files []File) ([]File, error) {
	if s == nil {
		return files, nil
	}
	if s.Old == "" || s.New == "" {
		return nil, fmt.Errorf("file %d of the diff has no name", len(files)+1)
	}
	switch {
	case s.opaque != "":
		s.Form, s.Lines = s.opaque, nil
	case s.parents > 0:
		s.Form = Text
	case s.Old != s.New:
		s.Form = Renamed
	case s.modeChanged:
		s.Form = Mode
	default:
		s.Form = Empty
	}
	if s.added {
		s.Old = ""
	} else if s.deleted {
		s.New = ""
	}
	return append(files, s.File), nil
}

// unquote undoes the C quoting that git gives to a name with unusual bytes.
func unquote(name string) (string, error) {
	if !strings.HasPrefix(name, `"`) {
		return name, nil
	}
	plain, err := strconv.Unquote(name)
	if err != nil {
		return "", fmt.Errorf("%.60q is not a quoted file name", name)
	}
	return plain, nil
}
