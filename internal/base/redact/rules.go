package redact

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
)

// How far from a keyword a rule looks, in bytes.
const (
	reachBefore  = 128
	reachAfter   = 96       // and on to the end of the word
	reachWord    = 8 << 10  // the longest word
	reachBlock   = 16 << 10 // a private key
	reachCommand = 1 << 10
)

// namePrefix opens half of the rules of gitleaks, to report the whole name that
// a keyword is part of. It finds no more secrets and makes them far slower.
const namePrefix = `[\w.-]{0,50}?`

// A rule has the fields of a rule in the configuration of gitleaks.
type rule struct {
	ID          string
	Regex       string
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Path        string
	Allowlists  []*allowlist

	plain   bool // one of plainRules
	compile sync.Once
	pattern *regexp.Regexp
}

// An allowlist describes matches that are not secrets.
type allowlist struct {
	RegexTarget string
	Regexes     []string
	Paths       []string
	StopWords   []string

	compile  sync.Once
	patterns []*regexp.Regexp
}

type keyword struct {
	text string
	rule int
}

type ruleSet struct {
	Rules []*rule

	// Keywords by their first two bytes, so that one pass finds them all.
	bucketOf [1 << 14]uint16
	buckets  [][]keyword
}

var rules = sync.OnceValue(func() *ruleSet {
	set := &ruleSet{buckets: make([][]keyword, 1)}
	if err := toml.Unmarshal([]byte(config.DefaultConfig), set); err != nil {
		panic("the rules of gitleaks do not parse: " + err.Error())
	}
	// A rule for certain file names is too loose for text in general.
	set.Rules = slices.DeleteFunc(set.Rules, func(r *rule) bool { return r.Path != "" })
	set.Rules = append(set.Rules, plainRules()...)
	for i, r := range set.Rules {
		for _, text := range r.Keywords {
			text = strings.ToLower(text)
			bucket := &set.bucketOf[pair(text[0], text[1])]
			if *bucket == 0 {
				*bucket = uint16(len(set.buckets))
				set.buckets = append(set.buckets, nil)
			}
			set.buckets[*bucket] = append(set.buckets[*bucket], keyword{text, i})
		}
	}
	return set
})

// pair hashes two bytes, and gives the same for either letter case.
func pair(a, b byte) int { return int(a&0x7f|0x20)<<7 | int(b&0x7f|0x20) }

// find returns the secrets in text, in no order.
func (s *ruleSet) find(text string) []span {
	var secrets []span
	// Each rule's window grows while its keywords follow closely on each other,
	// so no rule reads a byte twice.
	windows := map[int]span{}
	for at := 0; at+1 < len(text); at++ {
		for _, k := range s.buckets[s.bucketOf[pair(text[at], text[at+1])]] {
			if len(k.text) > len(text)-at || !strings.EqualFold(text[at:at+len(k.text)], k.text) {
				continue
			}
			r := s.Rules[k.rule]
			window, open := windows[k.rule]
			if start := max(at-reachBefore, 0); !open || start > window.end {
				if open {
					secrets = r.find(secrets, text, window)
				}
				window = span{start: start}
			}
			window.end = r.reach(text, at, window.end)
			windows[k.rule] = window
		}
	}
	for i, window := range windows {
		secrets = s.Rules[i].find(secrets, text, window)
	}
	return secrets
}

// reach returns how far a window must extend to cover a keyword at the offset at.
// The window ends at end so far.
func (r *rule) reach(text string, at, end int) int {
	if r.ID == "private-key" {
		return min(at+reachBlock, len(text))
	}
	if r.ID == "client-flag" || strings.HasPrefix(r.ID, "curl-") {
		at += reachCommand // the secret may be many arguments on
	}
	from, limit := max(at+reachAfter, end-1), min(at+reachWord, len(text))
	if from >= limit {
		return max(limit, end)
	}
	if i := strings.IndexAny(text[from:limit], " \n"); i >= 0 {
		return from + i + 1
	}
	return limit
}

// find appends the secrets in one window of text.
func (r *rule) find(secrets []span, text string, window span) []span {
	r.compile.Do(func() { r.pattern = regexp.MustCompile(strings.ReplaceAll(r.Regex, namePrefix, "")) })
	part := text[window.start:window.end]
	for _, match := range r.pattern.FindAllStringSubmatchIndex(part, -1) {
		start, end := r.secretIn(part, match)
		if start < end && r.isSecret(part[start:end], part[wordStart(part, match[0]):match[1]]) {
			secrets = append(secrets, span{window.start + start, window.start + end, r.ID})
		}
	}
	return secrets
}

// secretIn returns where in a match the secret is: in its first group that
// matched, unless the rule names another or has none.
func (r *rule) secretIn(text string, match []int) (start, end int) {
	for group := max(r.SecretGroup, 1); 2*group < len(match); group++ {
		start, end = match[2*group], match[2*group+1]
		if start == end {
			continue
		}
		// Some rules of gitleaks put only the secret's first part in a group.
		if rest := text[end:match[1]]; !r.plain && len(rest) > len(`\n"`) {
			end = match[1]
		}
		return start, end
	}
	if r.plain {
		return 0, 0
	}
	return match[0], match[1]
}

func (r *rule) isSecret(secret, match string) bool {
	if isPlaceholder(strings.Trim(secret, `"'`)) || r.Entropy > 0 && entropy(secret) <= r.Entropy {
		return false
	}
	return !slices.ContainsFunc(r.Allowlists, func(list *allowlist) bool { return list.allows(secret, match) })
}

func (a *allowlist) allows(secret, match string) bool {
	if len(a.Paths) > 0 {
		return false
	}
	lower := strings.ToLower(secret)
	if slices.ContainsFunc(a.StopWords, func(word string) bool { return strings.Contains(lower, word) }) {
		return true
	}
	a.compile.Do(func() {
		for _, expression := range a.Regexes {
			a.patterns = append(a.patterns, regexp.MustCompile(expression))
		}
	})
	target := secret
	if a.RegexTarget != "" {
		target = match
	}
	return slices.ContainsFunc(a.patterns, func(p *regexp.Regexp) bool { return p.MatchString(target) })
}

// wordStart returns where a match would have begun with namePrefix.
func wordStart(text string, at int) int {
	from := max(at-50, 0)
	return from + strings.LastIndexAny(text[from:at], " \t\r\n\"'`=:,;({[/") + 1
}

// entropy returns the Shannon entropy of text, in bits a byte.
func entropy(text string) float64 {
	var counts [256]int
	for _, b := range []byte(text) {
		counts[b]++
	}
	bits := 0.0
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
