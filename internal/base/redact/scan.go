package redact

import "strings"

// A span is where a rule found a secret.
type span struct {
	start, end int
	rule       string
}

// A scanner finds the secrets of one text. It reads the text word by word, and looks
// around only those words that may announce a secret.
type scanner struct {
	text  string
	found []span
	// read says how far the text has been read for each program or rule that looks far
	// ahead, so that time grows no faster than the text.
	read map[string]int
	long span // the last long word; see wordEnd
}

// maxValue is the length of the longest value that is looked for, in bytes.
const maxValue = 8 << 10

// loginCalls end the names of functions and arguments that take a user and a password.
var loginCalls = []string{"login", "auth", "Auth", "Credential", "Credentials", "authenticate"}

// scan returns the secrets in text, in no order. They may overlap.
func scan(text string) []span {
	s := scanner{text: text}
	for at := 0; at < len(text); {
		switch b := text[at]; {
		case is(b, nameByte):
			end := s.skip(at, nameByte)
			if end-at >= 2 {
				s.word(at, end)
			}
			at = end
			continue
		case b == ':':
			s.url(at)
			s.pgpass(at)
		case b == '@':
			s.dataSource(at)
		case b == '<' && s.has(at, "<<"):
			s.hereDocument(at)
		case b == '\\' && strings.IndexByte("nrt", s.at(at+1)) >= 0:
			at++ // an escaped line break is no part of the next word
		}
		at++
	}
	s.providerKeys()
	return s.found
}

func (s *scanner) word(start, end int) {
	word := s.text[start:end]
	if named := sensitivityOf(word); named != harmless {
		s.named(start, end, named)
		s.table(end)
	}
	if (word == "key" || word == "Key") && s.at(start-1) == ' ' { // as in the column "API key"
		s.table(end)
	}
	if b := s.at(start - 1); (b == '?' || b == '&') && s.at(end) == '=' {
		s.parameter(start, end)
	}
	if len(word) >= 20 {
		s.prefixed(start, end)
	}
	if b := s.at(end); (b == '(' || b == '=') && endsIn(word, loginCalls) {
		s.login(end)
	}
	if !is(s.at(end), blank) {
		return
	}
	switch word {
	case "echo", "printf", "yes":
		s.piped(end)
	case "Bearer", "bearer", "Basic":
		if v := s.value(s.skip(end, blank)); isRandom(v.text) && !isPlaceholder(v.text) {
			s.add(v, "header")
		}
	case "IDENTIFIED", "identified":
		s.identified(end)
	case "PRIVATE":
		s.privateKey(end)
	default:
		if program := clientOf(word); program != nil {
			s.client(word, program, end)
		}
	}
}

// at returns a byte of the text, or 0 outside it.
func (s *scanner) at(i int) byte {
	if i < 0 || i >= len(s.text) {
		return 0
	}
	return s.text[i]
}

func (s *scanner) has(at int, prefix string) bool {
	return at <= len(s.text) && strings.HasPrefix(s.text[at:], prefix)
}

// ahead returns up to n bytes from an offset on.
func (s *scanner) ahead(at, n int) string { return s.text[min(at, len(s.text)):min(at+n, len(s.text))] }

// skip returns the offset of the next byte that is not of a class.
func (s *scanner) skip(at int, class uint8) int {
	for at < len(s.text) && is(s.text[at], class) {
		at++
	}
	return at
}

// skipAny returns the offset of the next byte that is not in set, looking no further than a line's indent.
func (s *scanner) skipAny(at int, set string) int {
	part := s.ahead(at, 128)
	return at + len(part) - len(strings.TrimLeft(part, set))
}

// lineBefore returns what precedes an offset on its line, as far as n bytes.
func (s *scanner) lineBefore(at, n int) string {
	part := s.text[max(at-n, 0):at]
	return part[strings.LastIndexByte(part, '\n')+1:]
}

// startsLine reports whether only an indent, a line number or a list's or a diff's mark precedes an offset.
func (s *scanner) startsLine(at int) bool {
	before := s.lineBefore(at, 64)
	return count(before, letter) == 0 && !strings.ContainsAny(before, "({") || strings.HasSuffix(strings.TrimRight(before, " "), `\n`)
}

func (s *scanner) endsLine(at int) bool {
	next := s.skip(at, blank)
	b := s.at(next)
	return b == 0 || b == '\n' || b == '\r' || b == '#' && next > at || s.has(next, `\n`)
}

// unread reports whether a reader has yet to pass an offset.
func (s *scanner) unread(reader string, at int) bool { return at >= s.read[reader] }

func (s *scanner) markRead(reader string, to int) {
	if s.read == nil {
		s.read = map[string]int{}
	}
	s.read[reader] = to
}

// A value is a word, or what stands between quotes.
type value struct {
	text   string
	start  int
	next   int // the offset after it and its closing quote
	quoted bool
}

// from returns the value without its first n bytes.
func (v value) from(n int) value {
	v.text, v.start = v.text[n:], v.start+n
	return v
}

func (s *scanner) between(start, end int) value {
	return value{text: s.text[start:end], start: start, next: end}
}

func (s *scanner) add(v value, rule string) {
	if v.text != "" {
		s.found = append(s.found, span{v.start, v.start + len(v.text), rule})
	}
}

// addUnlessPlaceholder adds a value that stands where only a secret does.
func (s *scanner) addUnlessPlaceholder(v value, rule string) {
	if !isPlaceholder(v.text) {
		s.add(v, rule)
	}
}

// value reads the value at an offset. Without quotes it ends at any character that a
// shell acts on, so that a mark never hides part of a command.
func (s *scanner) value(at int) value {
	at = min(at, len(s.text))
	open := at
	for s.at(open) == '\\' && open < at+3 {
		open++ // the text may be a string inside JSON
	}
	if quote := s.at(open); quote == '"' || quote == '\'' {
		return s.quoted(open+1, s.text[at:open+1])
	}
	return s.between(at, s.wordEnd(at))
}

// wordEnd returns where the word at an offset ends. Inside a long word, such as minified code, a
// value ends at the next punctuation, or each of its names would have the whole of it read again.
func (s *scanner) wordEnd(start int) int {
	const longWord = 128
	isInside := s.long.start < start && start < s.long.end
	at, limit := start, min(start+maxValue, len(s.text))
	for at < limit && !is(s.text[at], special) && (!isInside || strings.IndexByte(",:=?", s.text[at]) < 0) {
		at++
	}
	if !isInside && at-start > longWord {
		s.long = span{start: start, end: at}
	}
	return at
}

func (s *scanner) quoted(start int, quote string) value {
	for at := start; at < min(start+maxValue, len(s.text)) && s.text[at] != '\n'; at++ {
		if s.has(at, quote) {
			return value{text: s.text[start:at], start: start, next: at + len(quote), quoted: true}
		}
		if s.text[at] == '\\' && quote == `"` {
			at++
		}
	}
	return s.between(start, s.wordEnd(start)) // the text was cut short
}
