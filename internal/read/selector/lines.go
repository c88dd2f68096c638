package selector

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/docket/docket/record"
)

const (
	// distinctive is how many letters and digits lines need in order to be
	// recognised elsewhere by their text alone.
	distinctive = 24
	// maxContext is how many lines on either side may tell copies apart.
	maxContext = 32
)

// A lineRange counts from 1 and includes its last line.
type lineRange struct{ first, last int }

func parseLines(text string) (query, error) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.ParseUint(from, 10, 30)
	last, lastErr := strconv.ParseUint(to, 10, 30)
	if firstErr != nil || lastErr != nil || first < 1 || last < first {
		return nil, errors.New("write lines:10 or lines:10-20, counting from 1")
	}
	return lineRange{int(first), int(last)}, nil
}

func (r lineRange) String() string {
	if r.first == r.last {
		return fmt.Sprintf("line %d", r.first)
	}
	return fmt.Sprintf("lines %d-%d", r.first, r.last)
}

// lineStarts returns the offset of each line and of the end of the text.
func lineStarts(text string) []uint32 {
	starts := []uint32{0}
	for line := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+uint32(len(line)))
	}
	return starts
}

func (c *content) lineCount() int { return len(c.starts()) - 1 }

// lines returns the text of r, less its last line end, if c has those lines.
func (c *content) lines(r lineRange) (string, bool) {
	if r.first < 1 || r.last > c.lineCount() {
		return "", false
	}
	starts := c.starts()
	return strings.TrimSuffix(c.text[starts[r.first-1]:starts[r.last]], "\n"), true
}

func (r lineRange) find(c *content) (record.Value, error) {
	text, ok := c.lines(r)
	if !ok {
		return "", fmt.Errorf("%w: the source ends at line %d, without all of %s", ErrNoMatch, c.lineCount(), r)
	}
	return textValue(text)
}

// reselect finds in the new text, now, the lines that r cited in the old text, before,
// which may be nil. In doubt it reports a change, since the same text elsewhere
// may mean something else.
func (r lineRange) reselect(then record.Value, before, now *content) (record.Value, string, error) {
	var cited string
	if err := then.Decode(&cited); err != nil {
		return "", "", fmt.Errorf("the value of lines is not text: %w", err)
	}
	places := now.places(cited)
	if before != nil {
		if text, ok := before.lines(r); !ok || text != cited {
			before = nil
		}
	}
	found := r
	switch {
	case before != nil:
		found = r.follow(cited, before, now, places)
	case len(places) == 1 && isDistinctive(cited):
		found = places[0]
	}
	if found == (lineRange{}) {
		return "", "", fmt.Errorf("%w: the block that held %s no longer has that text", ErrNoMatch, r)
	}
	value, err := found.find(now)
	switch {
	case err != nil || found == r:
		return value, "", err
	case value == then:
		return value, "moved to " + found.String(), nil
	}
	return value, "now at " + found.String(), nil
}

// follow returns where r is in now, given the places that have its text. If
// none of them is r, it returns the lines that have taken r's place, or none.
func (r lineRange) follow(cited string, before, now *content, places []lineRange) lineRange {
	oldPlaces := before.places(cited)
	successor := r
	if oldBlock, newBlock, ok := r.enclosing(before, now); ok {
		oldPlaces, places = oldBlock.within(oldPlaces), newBlock.within(places)
		shift := newBlock.first - oldBlock.first
		successor = lineRange{r.first + shift, r.last + shift}
		if successor.first > newBlock.last {
			successor = lineRange{}
		}
		if len(oldPlaces) == 1 && len(places) == 1 && wordLength(cited) > 0 {
			return places[0]
		}
	}
	unique := len(oldPlaces) == 1 && len(places) == 1
	if unique && isDistinctive(cited) {
		return places[0]
	}
	// The text alone does not identify the lines if it stood twice (the copy that is
	// left may be the other one) or is short (it may have been written anew). So their
	// neighbours must agree: first those above, which usually name what a line belongs to.
	if moved, ok := r.followContext(-1, before, now, oldPlaces, places); ok {
		return moved
	}
	if moved, ok := r.followContext(+1, before, now, oldPlaces, places); ok && unique {
		return moved
	}
	// The lines were not found. Other lines with the same text must not be reported as them.
	if text, _ := now.lines(successor); text == cited && successor != r {
		return lineRange{}
	}
	return successor
}

// within returns the places that start in r.
func (r lineRange) within(places []lineRange) []lineRange {
	return slices.DeleteFunc(places, func(p lineRange) bool { return p.first < r.first || p.first > r.last })
}

// enclosing finds the innermost block around r whose opening line stands once
// in each version. A block is opened by a less indented line or a [section].
func (r lineRange) enclosing(before, now *content) (oldBlock, newBlock lineRange, ok bool) {
	first, _ := before.neighbour(lineRange{r.first, r.first}, 0)
	inner, isText := level(first)
	for number, tries := r.first-1, maxContext; isText && number > 0 && tries > 0; number-- {
		line, _ := before.lines(lineRange{number, number})
		outer, isText := level(line)
		if !isText || outer >= inner {
			continue
		}
		inner = outer
		tries--
		if found := now.places(line); len(found) == 1 && len(before.places(line)) == 1 && wordLength(line) > 0 {
			return before.block(number, outer), now.block(found[0].first, outer), true
		}
	}
	return r, r, false
}

// block returns the line that opens a block at a level, and the deeper lines after it.
func (c *content) block(opening, at int) lineRange {
	block := lineRange{opening, opening}
	for ; block.last < c.lineCount(); block.last++ {
		line, _ := c.neighbour(block, 1)
		if next, isText := level(line); isText && next <= at {
			break
		}
	}
	return block
}

// level returns a line's indentation, or -1 for a [section].
func level(line string) (indentation int, isText bool) {
	if strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]") {
		return -1, true
	}
	text := strings.TrimLeft(line, " \t")
	return len(line) - len(text), text != ""
}

// followContext keeps the places whose neighbours in one direction are those
// of r in before, until one is left in each version and a neighbour with a
// word in it, or the edge of the file, has agreed.
func (r lineRange) followContext(direction int, before, now *content, oldPlaces, newPlaces []lineRange) (lineRange, bool) {
	anchored := false
	for distance := 1; distance <= maxContext && len(newPlaces) > 0; distance++ {
		want, exists := before.neighbour(r, direction*distance)
		agreeing := func(c *content, places []lineRange) (kept []lineRange) {
			for _, place := range places {
				if line, ok := c.neighbour(place, direction*distance); line == want && ok == exists {
					kept = append(kept, place)
				}
			}
			return kept
		}
		oldPlaces, newPlaces = agreeing(before, oldPlaces), agreeing(now, newPlaces)
		anchored = anchored || !exists || wordLength(want) > 0
		if anchored && len(oldPlaces) == 1 && len(newPlaces) == 1 {
			return newPlaces[0], true
		}
	}
	return r, false
}

// neighbour returns the line so far above r (if negative) or below it.
func (c *content) neighbour(r lineRange, distance int) (string, bool) {
	line := r.last + distance
	if distance < 0 {
		line = r.first + distance
	}
	return c.lines(lineRange{line, line})
}

// places returns every run of whole lines that reads text. It is the search of
// Knuth, Morris and Pratt over lines, which stays linear on repetitive files.
func (c *content) places(text string) []lineRange {
	want := strings.Split(text, "\n")
	fallback := make([]int, len(want)+1)
	advance := func(matched int, line string) int {
		for matched > 0 && (matched == len(want) || want[matched] != line) {
			matched = fallback[matched]
		}
		if want[matched] == line {
			matched++
		}
		return matched
	}
	for i := 1; i < len(want); i++ {
		fallback[i+1] = advance(fallback[i], want[i])
	}
	var places []lineRange
	var number, matched int
	for line := range strings.Lines(c.text) {
		number++
		matched = advance(matched, strings.TrimSuffix(line, "\n"))
		if matched == len(want) {
			places = append(places, lineRange{number - len(want) + 1, number})
		}
	}
	return places
}

func isDistinctive(text string) bool { return wordLength(text) >= distinctive }

func wordLength(text string) (n int) {
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			n++
		}
	}
	return n
}
