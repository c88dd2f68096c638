// Package redact takes secrets out of what a recorder is about to store.
//
// It applies the default rule set of gitleaks, which knows the shapes of some
// two hundred providers' credentials, and rules of its own for what gitleaks
// leaves to a person's judgement: a weak password is still a password when it
// stands in a URL or after --password.
//
// Start-up stays fast because a rule is compiled only when one of its keywords
// turns up, and it is then run only on the text around that keyword.
package redact

import (
	"maps"
	"slices"
	"strings"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// minKnown keeps settings such as USE_TOKEN=true from counting as secrets.
const minKnown = 8

// A Redactor removes secrets and remembers which rules found any. The zero
// Redactor applies the rules alone. It is not safe for concurrent use.
type Redactor struct {
	known []string
	found map[string]bool
}

// New returns a Redactor that also removes, wherever they appear, the values of
// those variables in environ whose names say that they are secrets.
func New(environ []string) *Redactor {
	r := new(Redactor)
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if len(value) >= minKnown && isSecretName(name) && !isPlaceholder(value) {
			r.known = append(r.known, value)
		}
	}
	return r
}

// Found returns the sorted names of the rules that have removed something.
func (r *Redactor) Found() []string { return slices.Sorted(maps.Keys(r.found)) }

// Text returns text with a [Mark] for each secret. It need not be UTF-8.
func (r *Redactor) Text(text string) string { return r.replace(text, 0, r.find(text)) }

// Args redacts the arguments of a command. They are read as one line, because
// it is often the argument before that makes a word a secret.
func (r *Redactor) Args(args []string) []string {
	secrets := r.find(strings.Join(args, " "))
	clean := make([]string, len(args))
	offset := 0
	for i, arg := range args {
		name, _, joined := strings.Cut(arg, "=")
		switch {
		case i > 0 && isSecretFlag(args[i-1]) && !strings.HasPrefix(arg, "-") && !isPlaceholder(arg):
			clean[i] = r.whole("flag")
		case joined && !strings.ContainsAny(name, " ?&") && strings.HasPrefix(name, "-") && isSecretName(name):
			clean[i] = name + "=" + r.field(name, arg[len(name)+1:])
		default:
			clean[i] = r.replace(arg, offset, secrets)
		}
		offset += len(arg) + 1
	}
	return clean
}

// field redacts a value that is known by a name, such as a member of an object.
func (r *Redactor) field(name, value string) string {
	if isSecretName(name) && !isPlaceholder(value) && (isPasswordName(name) || len(value) >= minKnown) {
		return r.whole("named")
	}
	label := name + ": "
	return r.replace(value, len(label), r.find(label+value))
}

// whole notes that a rule removed an entire value, and returns what replaces it.
func (r *Redactor) whole(rule string) string {
	r.note(rule)
	return Mark
}

func (r *Redactor) note(rule string) {
	if r.found == nil {
		r.found = map[string]bool{}
	}
	r.found[rule] = true
}

// A span is where a rule found a secret.
type span struct {
	start, end int
	rule       string
}

// find returns the secrets in text in order of their start. They may overlap.
func (r *Redactor) find(text string) []span {
	secrets := rules().find(text)
	for _, value := range r.known {
		for at := 0; ; {
			i := strings.Index(text[at:], value)
			if i < 0 {
				break
			}
			at += i + len(value)
			secrets = append(secrets, span{at - len(value), at, "environment"})
		}
	}
	slices.SortFunc(secrets, func(a, b span) int { return a.start - b.start })
	return secrets
}

// replace marks the secrets in part, which begins at offset in the text that
// they were found in.
func (r *Redactor) replace(part string, offset int, secrets []span) string {
	var clean strings.Builder
	done := 0
	for _, secret := range secrets {
		start, end := max(secret.start-offset, 0), min(secret.end-offset, len(part))
		if start >= end {
			continue
		}
		r.note(secret.rule)
		if start >= done {
			clean.WriteString(part[done:start])
			clean.WriteString(Mark)
		}
		done = max(done, end)
	}
	if done == 0 {
		return part
	}
	return clean.String() + part[done:]
}
