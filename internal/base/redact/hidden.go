package redact

import (
	"regexp"
	"sort"
	"strings"
	"sync"
)

// terminalCodes match what colours a terminal's text, or erases its line.
var terminalCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\x1b\[[0-9;:]*[mK])+`) })

// scanAsShown returns the secrets that a reader of text would see, although other bytes stand
// between their letters and their names: a terminal's colours, or the zeros of UTF-16.
func scanAsShown(text string) []span {
	if isUTF16([]byte(text[:min(len(text), 2)])) {
		return scanUTF16(text)
	}
	if !strings.Contains(text, "\x1b[") {
		return nil
	}
	var shown strings.Builder
	var starts, origins []int // of each piece between codes, in shown and in text
	at := 0
	for _, code := range append(terminalCodes().FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		starts, origins = append(starts, shown.Len()), append(origins, at)
		shown.WriteString(text[at:code[0]])
		at = code[1]
	}
	origin := func(i int) int {
		piece := sort.SearchInts(starts, i+1) - 1
		return origins[piece] + i - starts[piece]
	}
	secrets := scan(shown.String())
	for i, secret := range secrets {
		secrets[i].start = origin(secret.start)
		secrets[i].end = origin(max(secret.end-1, 0)) + 1
	}
	return secrets
}

// scanUTF16 reads each unit after the byte order mark as one byte, since the rules look only for ASCII.
func scanUTF16(text string) []span {
	const mark = 2
	low, high := 0, 1
	if text[0] == 0xfe {
		low, high = 1, 0
	}
	shown := make([]byte, 0, len(text)/2)
	for at := mark; at+1 < len(text); at += 2 {
		if text[at+high] == 0 {
			shown = append(shown, text[at+low])
		} else {
			shown = append(shown, 0xff)
		}
	}
	secrets := scan(string(shown))
	for i, secret := range secrets {
		secrets[i].start, secrets[i].end = mark+2*secret.start, mark+2*secret.end
	}
	return secrets
}
