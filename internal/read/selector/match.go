package selector

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/docket/docket/record"
)

// A pattern gives its first group or, if it has none, all that it matches.
type pattern struct {
	*regexp.Regexp
	instructions int
}

// maxWork bounds the steps that a pattern or a CSS selector could take at worst.
// Both come from a record, and neither library can be interrupted.
const maxWork = 1e10

func parsePattern(text string) (query, error) {
	if text == "" {
		return nil, errors.New("the pattern is empty")
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err // without the flag below, which the user did not write
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	compiled, err := regexp.Compile("(?m)" + text)
	return pattern{compiled, len(program.Inst)}, err
}

// maxMatches bounds the matches that are compared. Each may scan the whole text.
const maxMatches = 100

func (p pattern) find(c *content) (record.Value, error) {
	if float64(p.instructions)*float64(len(c.text)) > maxWork {
		return "", fmt.Errorf("the pattern is too complex for a source of %d bytes: shorten it or its repeats", len(c.text))
	}
	group := min(p.NumSubexp(), 1)
	matches := p.FindAllStringSubmatchIndex(c.text, maxMatches+1)
	if len(matches) > maxMatches {
		return "", fmt.Errorf("the pattern matches more than %d times: add the text around the one you mean", maxMatches)
	}
	var texts []string
	for _, match := range matches {
		if start, end := match[2*group], match[2*group+1]; start >= 0 {
			texts = append(texts, c.text[start:end])
		}
	}
	return only(texts, "the pattern", `add the text around the one you mean, or start with \A(?s:.*?) for the first`)
}

// only returns the value on which all matches agree.
func only(texts []string, what, advice string) (record.Value, error) {
	if len(texts) == 0 {
		return "", fmt.Errorf("%w %s", ErrNoMatch, what)
	}
	for _, text := range texts[1:] {
		if text != texts[0] {
			return "", fmt.Errorf("%s matches %d times, with different text: %s", what, len(texts), advice)
		}
	}
	return scalarValue(texts[0])
}

// An element gives the text or an attribute of what a CSS selector matches.
type element struct {
	matcher   cascadia.SelectorGroup
	attribute string
}

func parseCSS(text string) (query, error) {
	var e element
	if before, after, ok := strings.Cut(text, "::attr("); ok && strings.HasSuffix(after, ")") {
		text = before
		e.attribute = strings.ToLower(strings.TrimSuffix(after, ")"))
		if e.attribute == "" {
			return nil, errors.New("::attr() names no attribute")
		}
	}
	var err error
	e.matcher, err = cascadia.ParseGroup(text)
	return e, err
}

func readPage(text string) (*html.Node, error) {
	if len(text) > maxTreeSize {
		return nil, fmt.Errorf("the source is over the limit of %d MiB for HTML", maxTreeSize>>20)
	}
	return html.Parse(strings.NewReader(text))
}

func (e element) find(c *content) (record.Value, error) {
	const advice = "narrow it, as with an id or :nth-of-type(2)"
	page, err := c.page()
	if err != nil {
		return "", err
	}
	if e.work(page) > maxWork {
		return "", errors.New("the CSS selector is too complex for this page: use > for spaces, or fewer of ~ and :has")
	}
	nodes := cascadia.QueryAll(page, e.matcher)
	if len(nodes) > maxMatches {
		return "", fmt.Errorf("the CSS selector matches %d elements: %s", len(nodes), advice)
	}
	var texts []string
	for _, node := range nodes {
		if e.attribute == "" {
			var text strings.Builder
			writeText(&text, node)
			texts = append(texts, strings.Join(strings.Fields(text.String()), " "))
			continue
		}
		for _, attribute := range node.Attr {
			if strings.EqualFold(attribute.Key, e.attribute) {
				texts = append(texts, attribute.Val)
			}
		}
	}
	return only(texts, "the CSS selector", advice)
}

// work estimates the steps of matching e at worst. The library backtracks: for
// k descendant combinators it may try every choice of k ancestors.
func (e element) work(page *html.Node) float64 {
	text := e.matcher.String() // where a descendant combinator is three spaces
	ancestors, siblings := strings.Count(text, "   "), strings.Count(text, " ~ ")
	subtrees := strings.Count(text, ":has") + strings.Count(text, ":contains") + strings.Count(text, ":matches")
	var steps float64
	var visit func(node *html.Node, depth int, widest float64)
	visit = func(node *html.Node, depth int, widest float64) {
		choices := 1.0
		for i := range min(ancestors, depth/2) {
			choices *= float64(depth-i) / float64(i+1)
		}
		steps += choices * math.Pow(widest, float64(siblings)) * math.Pow(float64(depth), float64(subtrees))
		position := 0.0
		for child := range node.ChildNodes() {
			if child.Type == html.ElementNode {
				position++
				visit(child, depth+1, max(widest, position))
			}
		}
	}
	visit(page, 1, 1)
	return steps
}

// writeText writes the text within node, less scripts and styles. Blocks are
// set apart, so that two cells 1 and 2 do not read 12.
func writeText(text *strings.Builder, node *html.Node) {
	for child := range node.ChildNodes() {
		if child.Type == html.TextNode {
			text.WriteString(child.Data)
		}
		if child.Type != html.ElementNode {
			continue
		}
		switch child.Data {
		case "script", "style", "template":
		case "a", "abbr", "b", "bdi", "cite", "code", "data", "em", "font", "i", "kbd", "mark",
			"q", "samp", "small", "span", "strong", "time", "u", "var", "wbr":
			writeText(text, child)
		default:
			text.WriteByte(' ')
			writeText(text, child)
			text.WriteByte(' ')
		}
	}
}
