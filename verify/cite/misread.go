package cite

import "strings"

// inTarget reports whether a token that follows before lies within the target of
// a link, as in [0.99](#TOKEN). A reader would take that link's text for checked.
func inTarget(before, token string) bool {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	if at := strings.LastIndex(line, "]("); at >= 0 && unclosed(line[at+1:]) {
		return !strings.HasSuffix(line[:at], "["+token) // which states nothing
	}
	word := strings.LastIndexAny(line, " \t") + 1
	head := strings.TrimSpace(line[:word])
	defines := word < len(line) && strings.HasPrefix(head, "[") && !strings.HasPrefix(head, "[^") && strings.HasSuffix(head, "]:")
	_, attribute, isAnchor := strings.Cut(strings.ToLower(line[word:]), "href=")
	return defines || isAnchor && !strings.Contains(attribute, ">") || strings.HasSuffix(line, "][")
}

// unclosed reports whether the parenthesis that opens text is open at its end.
func unclosed(text string) bool {
	depth := 0
	for _, c := range []byte(text) {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 {
				return false
			}
		}
	}
	return true
}

// splitsNumber reports whether a number runs on outside the link that states it,
// as in 1[5](TOKEN) or -[5](TOKEN), which are displayed as 15 and -5.
func splitsNumber(before, stated, after string) bool {
	if startsWithDigit(stated) {
		if rest, signed := cutLast(before, "-", "−", "."); signed && (rest == "" || strings.ContainsAny(rest[len(rest)-1:], " \t\n(|=")) {
			return true
		}
		if rest, _ := cutLast(before, ".", ","); endsWithDigit(rest) {
			return true
		}
	}
	return endsWithDigit(stated) && startsWithDigit(strings.TrimPrefix(strings.TrimPrefix(after, "."), ","))
}

// cutLast returns text without the first of the suffixes that it has.
func cutLast(text string, suffixes ...string) (rest string, found bool) {
	for _, suffix := range suffixes {
		rest, found = strings.CutSuffix(text, suffix)
		if found {
			break
		}
	}
	return rest, found
}

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }

func endsWithDigit(text string) bool { return text != "" && startsWithDigit(text[len(text)-1:]) }
