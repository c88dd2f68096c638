// Package cite finds the tokens in a text, and what the text says about each.
//
// A citation is a Markdown link to a token. Its text states the record's value,
// and its title may state what the record is about:
//
//	[0.47](docket:fact:… "subject=plot-7; property=ndvi; at=2026-09-25")
//
// Reference links and HTML anchors are read in the same way. Unlike a renderer,
// the scanner also reads links in code and with stray spaces in them: whatever a
// reader could take for a citation has to be checked as one.
package cite

import (
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Limits on a text.
const (
	MaxText      = 16 << 20 // bytes
	MaxCitations = 10_000
	maxLink      = 4 << 10 // bytes in a link's text, and in its title
)

// A Citation is one mention of a token.
type Citation struct {
	Line  int
	Token string // as written, and perhaps malformed

	Linked bool   // the token is a link's target, so Stated is a claim about its value
	Stated string // the link's text
	About         // the link's title

	// Err says why what the text states could not be read.
	Err error

	start, end int
}

// A Number is a number in the text that is not part of a citation.
type Number struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// A Document is what [Scan] found in a text, in order.
type Document struct {
	Citations []Citation
	text      string
}

type patterns struct{ token, title, definition, anchor, anchorTitle, reference, prose, field *regexp.Regexp }

var pattern = sync.OnceValue(func() patterns {
	const title = `(?:\s+(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|\(((?:\\.|[^()\\])*)\)))?`
	return patterns{
		token: regexp.MustCompile(`(?i)docket:[a-z][a-z0-9-]*:[a-z0-9]+|emem:[a-z]+:[\w.,@~:-]*[a-z0-9]|` +
			`\b(?:docket:|(?:[a-z][a-z0-9-]{0,31}:)?)[a-z2-7]{51}[aq]\b|\] ?\(\s*<?docket:[^\s)>]*`),
		title:       regexp.MustCompile(`^>?` + title + `\s*\)`),
		definition:  regexp.MustCompile(`^>?` + title + `[ \t\r]*(?:\n|$)`),
		anchor:      regexp.MustCompile(`(?is)^<a\s([^<>]*)>(.*?)</a\s*>`),
		anchorTitle: regexp.MustCompile(`(?i)\btitle\s*=\s*(?:"([^"]*)"|'([^']*)')`),
		reference:   regexp.MustCompile(`\[((?:\\.|[^\[\]\\])*)\](?:\[([^\[\]]*)\])?`),
		// All but the last alternative pass over digits that are not quantities:
		// code, addresses, list markers, footnotes, dates, times and words.
		prose: regexp.MustCompile("(?m)^```(?s:.*?)^```|`[^`\n]*`|\\]\\([^)\n]*\\)|\\w+://\\S+|^[ \\t>#]*\\d+[.)] |\\[\\^\\w+\\]|" +
			`\d{4}-\d\d-\d\d(?:T\S+)?|\d\d?:\d\d(?::\d\d)?|[\pL_](?:[\pL\d_]|[.-]\d)*|([-−]?\.?\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?%?)`),
		field: regexp.MustCompile(`(?i)(?:^|[;,\s])\s*(subject|property|at|time)\s*(?:=|: )\s*("(?:\\.|[^"\\])*")?`),
	}
})

// Scan finds the citations in a text.
func Scan(text string) (*Document, error) {
	if len(text) > MaxText {
		return nil, fmt.Errorf("a text of %d bytes is over the limit of %d", len(text), MaxText)
	}
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("this is not UTF-8 text; if it is UTF-16, save it as UTF-8")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	doc := &Document{text: text}
	definitions := map[string][]Citation{}
	done := 0
	for _, match := range pattern().token.FindAllStringIndex(text, MaxCitations+1) {
		start, end := match[0], match[1]
		if text[start] == ']' { // the last alternative: a link's target, however malformed
			start += strings.Index(strings.ToLower(text[start:end]), "docket:")
		}
		c := Citation{Token: text[start:end], start: start, end: end}
		label := c.readContext(text)
		if label != "" {
			definitions[label] = append(definitions[label], c)
		}
		if start >= done && c.start == start && c.Err == nil && inTarget(text[max(start-maxLink, 0):start], c.Token) {
			c.Err = errors.New(`a link's target must be the token alone: write [VALUE](TOKEN "TITLE")`)
		}
		// A token in a link's own title, or in an anchor's text, is not a second mention.
		if start < done && c.Token == doc.Citations[len(doc.Citations)-1].Token {
			continue
		}
		// Nor is one in a link's text.
		if n := len(doc.Citations) - 1; n >= 0 && doc.Citations[n].start >= c.start && doc.Citations[n].Token == c.Token {
			doc.Citations = doc.Citations[:n]
		}
		doc.Citations = append(doc.Citations, c)
		done = c.end
	}
	if len(doc.Citations) <= MaxCitations {
		doc.resolveReferences(definitions)
	}
	if len(doc.Citations) > MaxCitations {
		return nil, fmt.Errorf("the text has more than %d citations, which is the limit", MaxCitations)
	}
	slices.SortStableFunc(doc.Citations, func(a, b Citation) int { return a.start - b.start })
	lines := lineCounter{text: text}
	for i := range doc.Citations {
		c := &doc.Citations[i]
		c.Line = lines.at(c.start)
		if c.Err == nil && c.Linked && splitsNumber(text[:c.start], plain(c.Stated), text[c.end:]) {
			c.Err = errors.New("the link's text is only part of a number: put its sign and all its digits in the link")
		}
	}
	return doc, nil
}

// readContext reads the link around c's token, if there is one. If that is the
// definition of a reference link, it returns the label.
func (c *Citation) readContext(text string) (label string) {
	from := max(c.start-maxLink, 0)
	before := strings.TrimRight(text[from:c.start], "< \t\r\n")
	after := text[c.end:min(c.end+maxLink, len(text))]
	switch {
	case strings.HasSuffix(before, "(") && strings.HasSuffix(strings.TrimRight(before[:len(before)-1], " \t\n"), "]"):
		closing := strings.LastIndexByte(before, ']')
		open := openingBracket(before, closing)
		title := pattern().title.FindStringSubmatch(after)
		if open < 0 || title == nil {
			c.Err = errors.New(`the link is malformed: write [VALUE](TOKEN "TITLE")`)
			return ""
		}
		c.start, c.end = from+open, c.end+len(title[0])
		c.setStated(before[open+1 : closing])
		c.About, c.Err = parseAbout(unescape(strings.Join(title[1:], "")))

	case strings.HasSuffix(before, "]:"):
		closing := len(before) - len("]:")
		open := openingBracket(before, closing)
		if open < 0 || strings.Trim(before[strings.LastIndexByte(before[:open], '\n')+1:open], " \t>-*+.)0123456789\ufeff") != "" {
			return ""
		}
		title := pattern().definition.FindStringSubmatch(after)
		if title == nil || before[open+1] == '^' {
			return "" // a footnote, whose mark states no value
		}
		c.start, c.end = from+open, c.end+len(title[0])
		c.About, c.Err = parseAbout(unescape(strings.Join(title[1:], "")))
		return normalLabel(before[open+1 : closing])

	case strings.HasSuffix(strings.ToLower(strings.TrimRight(before, `"'= `)), "href"):
		open := from + max(strings.LastIndexByte(before, '<'), 0)
		anchor := pattern().anchor.FindStringSubmatch(text[open : c.end+len(after)])
		if anchor == nil {
			c.Err = errors.New(`the link is malformed: write <a href="TOKEN">VALUE</a>`)
			return ""
		}
		c.start, c.end = open, open+len(anchor[0])
		c.setStated(anchor[2])
		if title := pattern().anchorTitle.FindStringSubmatch(anchor[1]); title != nil {
			c.About, c.Err = parseAbout(html.UnescapeString(title[1] + title[2]))
		}
	}
	return ""
}

// setStated sets the stated value from a link's text, unless that is the token again.
func (c *Citation) setStated(linkText string) {
	c.Stated = strings.TrimSpace(linkText)
	c.Linked = !strings.EqualFold(plain(c.Stated), c.Token)
}

// resolveReferences puts each use of a reference link in place of its definition.
func (d *Document) resolveReferences(definitions map[string][]Citation) {
	if len(definitions) == 0 {
		return
	}
	used := map[int]bool{} // by where the definition starts
	for _, match := range pattern().reference.FindAllStringSubmatchIndex(d.text, -1) {
		linkText := d.text[match[2]:match[3]]
		label := linkText
		if match[4] < match[5] {
			label = d.text[match[4]:match[5]]
		} else if strings.HasPrefix(d.text[match[1]:], "(") {
			continue // an inline link
		}
		for _, c := range definitions[normalLabel(label)] {
			if c.start == match[0] || len(d.Citations) > 2*MaxCitations {
				continue
			}
			used[c.start] = true
			c.start, c.end = match[0], match[1]
			c.setStated(linkText)
			d.Citations = append(d.Citations, c)
		}
	}
	d.Citations = slices.DeleteFunc(d.Citations, func(c Citation) bool { return used[c.start] })
}

// Uncited returns the numbers in the prose that are not part of a citation.
func (d *Document) Uncited() []Number {
	var numbers []Number
	lines := lineCounter{text: d.text}
	cited := d.Citations
	for _, match := range pattern().prose.FindAllStringSubmatchIndex(d.text, -1) {
		start, end := match[2], match[3]
		for len(cited) > 0 && cited[0].end <= start {
			cited = cited[1:]
		}
		if start < 0 || len(cited) > 0 && cited[0].start <= start || d.inDefinition(start) {
			continue
		}
		numbers = append(numbers, Number{lines.at(start), d.text[start:end]})
	}
	return numbers
}

// inDefinition reports whether an offset is on the line of a link's definition.
func (d *Document) inDefinition(at int) bool {
	from := max(at-256, 0)
	line := d.text[from+strings.LastIndexByte(d.text[from:at], '\n')+1 : min(at+256, len(d.text))]
	label, _, found := strings.Cut(line, "]: docket:")
	return found && strings.HasPrefix(label, "[") && !strings.Contains(label, "\n")
}

// openingBracket returns the offset of the "[" that the "]" at closing closes, or -1.
func openingBracket(text string, closing int) int {
	depth := 0
	for i := closing; i >= 0; i-- {
		if escapes := i - len(strings.TrimRight(text[:i], `\`)); escapes%2 == 1 {
			i -= escapes
			continue
		}
		switch text[i] {
		case ']':
			depth++
		case '[':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}

func normalLabel(label string) string {
	return strings.ToLower(strings.Join(strings.Fields(label), " "))
}

// unescape resolves Markdown's backslash escapes and character references.
func unescape(text string) string {
	var resolved strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		resolved.WriteString(html.UnescapeString(before))
		if !found {
			return resolved.String()
		}
		next, size := utf8.DecodeRuneInString(after)
		if !strings.ContainsRune("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", next) {
			next, size = '\\', 0
		}
		resolved.WriteRune(next)
		text = after[size:]
	}
}

// plain returns a link's text as it is displayed, without emphasis around it.
func plain(linkText string) string {
	for len(linkText) > 2 && linkText[0] == linkText[len(linkText)-1] && strings.ContainsRune("*_`", rune(linkText[0])) {
		linkText = linkText[1 : len(linkText)-1]
	}
	return unescape(linkText)
}

// A lineCounter gives the line numbers of offsets that never go down.
type lineCounter struct {
	text         string
	offset, seen int
}

func (l *lineCounter) at(offset int) int {
	l.seen += strings.Count(l.text[l.offset:offset], "\n")
	l.offset = offset
	return l.seen + 1
}
