// Package fake makes credentials at run time, so that no scanner finds any in the repository.
package fake

import (
	"iter"
	"math/rand/v2"
	"strings"
)

// Alphabets for [Random].
const (
	Hex    = "0123456789abcdef"
	Base32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	Base62 = Base32 + "abcdefghijklmnopqrstuvwxyz0189"
)

// Random returns n letters of an alphabet, the same ones each time.
func Random(alphabet string, n int) string {
	source := rand.New(rand.NewPCG(uint64(n), 1))
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

// GitHubToken returns a string in the shape of a personal access token.
func GitHubToken() string { return "ghp_" + Random(Base62, 36) }

// Forms returns the lines of a file that are not comments, with a line break for each ⏎.
func Forms(file string) (forms []string) {
	for line := range strings.Lines(file) {
		if !strings.HasPrefix(line, "#") {
			forms = append(forms, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "⏎", "\n"))
		}
	}
	return forms
}

// Fill yields a form with several passwords in place of <PW>, or several keys in place
// of <KEY>, each with what was put in.
func Fill(form string) iter.Seq2[string, string] {
	slot, secrets := "<KEY>", []string{Random(Hex, 32), Random(Base62, 40), Random(Base62, 15) + "-_" + Random(Base62, 26)}
	if strings.Contains(form, "<PW>") {
		slot, secrets = "<PW>", []string{"hunter" + "22", "Winter" + "2024!", Random(Base62, 14), "k9^" + Random(Base62, 8) + "*z"}
	}
	return func(yield func(string, string) bool) {
		for _, secret := range secrets {
			if !yield(strings.ReplaceAll(form, slot, secret), secret) {
				return
			}
		}
	}
}

// Survives reports whether text still has any six bytes of a secret in a row.
func Survives(secret, text string) bool {
	for at := 0; at+6 <= len(secret); at++ {
		if strings.Contains(text, secret[at:at+6]) {
			return true
		}
	}
	return false
}
