package sensor

import "iter"

// A scored line has this many bytes. The upper limit keeps an anchor and a line
// inside DEFLATE's window, and every match inside DEFLATE's longest.
const (
	minLine = 8
	maxLine = 256
)

// lines yields the scored lines of a text: it is split at LF, blanks are
// collapsed and trimmed, long lines are cut into parts, and short ones dropped.
// A yielded slice is valid until the next.
func lines[T string | []byte](text T) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		line := make([]byte, 0, maxLine)
		started, blank := false, false
		flush := func() bool {
			part := line
			line = line[:0]
			return len(part) < minLine || yield(part)
		}
		for i := range len(text) {
			switch c := text[i]; c {
			case '\n':
				started, blank = false, false
				if !flush() {
					return
				}
			case ' ', '\t', '\r':
				blank = started
			default:
				if blank {
					line = append(line, ' ')
					if len(line) == maxLine && !flush() {
						return
					}
				}
				started, blank = true, false
				line = append(line, c)
				if len(line) == maxLine && !flush() {
					return
				}
			}
		}
		flush()
	}
}
