package redact

import (
	"slices"
	"strings"
)

// The endings of names, in lower case, that say that a value is a secret.
var (
	passwordEndings = []string{"password", "passwd", "passphrase", "_pwd", "_pass"}
	secretEndings   = []string{
		"secret", "token", "credentials", "authorization", "cookie", "apikey", "api_key", "accesskey",
		"access_key", "secretkey", "secret_key", "privatekey", "private_key", "signing_key", "docket_key",
	}
	// These end like secrets, but are positions in a list or in a stream.
	harmlessEndings = []string{"pagetoken", "page_token", "progresstoken", "nexttoken", "next_token"}
)

func endsIn(name string, endings []string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func isPasswordName(name string) bool { return endsIn(name, passwordEndings) }

func isSecretName(name string) bool {
	return isPasswordName(name) || endsIn(name, secretEndings) && !endsIn(name, harmlessEndings)
}

func isSecretFlag(arg string) bool {
	return strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "= ") && isSecretName(arg)
}

// isPlaceholder reports whether a value that stands where a secret would is
// plainly none: a variable's name, a mask, or one of Docket's own tokens.
func isPlaceholder(value string) bool {
	if name, ok := strings.CutPrefix(value, "$"); ok {
		return strings.HasPrefix(name, "{") || strings.HasPrefix(name, "(") ||
			strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
	}
	return strings.Trim(value, "*") == "" || value == Mark ||
		strings.HasPrefix(value, "docket:") || strings.HasPrefix(value, "emem:")
}

// plainRules finds secrets by where they stand, however weak they are. An
// unquoted secret ends at any character that a shell acts on, so that a mark
// never hides part of a command.
func plainRules() []*rule {
	const (
		breaks = `\s"'\x60;&|<>()\\`
		word   = `(?:"([^"\n]+)"|'([^'\n]+)'|([^=` + breaks + `][^` + breaks + `]*))`
		names  = `(?:passw(?:or)?d|passphrase|_pwd|_pass|secret|token|(?:api|access|secret|private|signing|docket)[_-]?key)`
		client = `\b(?:mysql\w*|mariadb\S*|sshpass)\b[^\n;&|]*? -p`
	)
	assignments := []string{"password=", "passwd=", "passphrase=", "_pwd=", "_pass=", "secret=", "token=", "key="}
	flags := []string{"password ", "passwd ", "passphrase ", "-secret ", "-token ", "-key ", "_key ", "apikey "}
	all := []*rule{
		{ID: "docket-key", Keywords: []string{"docket-secret-key-"}, Regex: `(docket-secret-key-[a-z2-7]{52})`},
		{ID: "docket-token", Keywords: []string{"docket-token-"}, Regex: `(docket-token-[a-z2-7]{26})`},
		{ID: "url-token", Keywords: []string{"://"}, Regex: `(?i)https?://([\w~+=-]{20,}):?@`},
		{ID: "url-password", Keywords: []string{"://"}, Regex: `://[^\s/:@]*:([^\s/?#"']+)@`},
		{ID: "url-parameter", Keywords: []string{"sig=", "signature=", "key=", "auth="},
			Regex: `(?i)[?&](?:sig|(?:x-amz-|x-goog-)?signature|key|auth)=([^\s&#"';|<>()]{8,})`},
		{ID: "header", Keywords: []string{"authorization"},
			Regex: `(?i)authorization["']?: *["']?(?:basic|bearer|token) +([\w~+/.=-]+)`},
		{ID: "header", Keywords: []string{"x-api-key", "-token"}, Regex: `(?i)(?:x-api-key|-token): *([\w~+/.=-]{8,})`},
		{ID: "header", Keywords: []string{"cookie:"}, Regex: `(?i)\bcookie: *([\w.-]+=[^\r\n"']+)`},
		{ID: "named", Keywords: assignments, Regex: `(?i)` + names + `=` + word},
		{ID: "named", Keywords: []string{"passw", "passphrase"},
			Regex: `(?im)(?:passw(?:or)?d|passphrase)["']? *(?:(?::|=>?) *(?:"([^"\n]+)"|'([^'\n]+)')|[:=] +([^\s"',;(){}]+)\r?$)`},
		// In a connection string.
		{ID: "named", Keywords: []string{";pwd=", "; pwd="}, Regex: `(?i); ?pwd=([^/$` + breaks + `][^` + breaks + `]*)`},
		{ID: "flag", Keywords: flags, Regex: `(?i)(?:^|\s)--?[\w-]*` + names + ` +(?:-|` + word + `)`},
		{ID: "client-flag", Keywords: []string{"mysql", "mariadb", "sshpass"}, Regex: client + word},
		{ID: "client-flag", Keywords: []string{"sshpass", "login"}, Regex: `\b(?:sshpass|login)\b[^\n;&|]*? -p +` + word},
		{ID: "client-flag", Keywords: []string{"redis-cli"}, Regex: `\bredis-cli\b[^\n;&|]*? -a +` + word},
		// The rule of gitleaks needs the key's last line, which cut output lacks.
		{ID: "private-key", Keywords: []string{"private key"},
			Regex: `PRIVATE KEY(?: BLOCK)?-----((?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+)`},
	}
	for _, r := range all {
		r.plain = true
	}
	return all
}
