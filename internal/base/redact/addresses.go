package redact

import (
	"slices"
	"strings"
)

// url finds the credentials before the host and in the path of a URL whose scheme ends at a colon.
func (s *scanner) url(colon int) {
	if !s.has(colon, "://") {
		return
	}
	start := colon + len("://")
	authority := s.ahead(start, 1024)
	if i := strings.IndexAny(authority, "/?\"'`<>\\ \t\r\n"); i >= 0 {
		authority = authority[:i]
	}
	at := strings.LastIndexByte(authority, '@')
	if at >= 0 {
		user, password, _ := strings.Cut(authority[:at], ":")
		isStandIn := slices.Contains([]string{"password", "pwd", "token", "secret", "x-oauth-basic"}, strings.ToLower(password))
		if !isStandIn {
			s.addUnlessPlaceholder(s.between(start+at-len(password), start+at), "url-password")
		}
		if (password == "" || isStandIn) && len(user) >= 20 && all(user, nameByte|encoded) && !isWords(user) {
			s.add(s.between(start, start+len(user)), "url-token")
		}
	}
	if path := start + len(authority); s.at(path) == '/' && s.unread("path", path) {
		s.path(authority[at+1:], path)
	}
}

// keyHosts put a key into the paths of their URLs.
var keyHosts = strings.Fields(`hooks.slack.com api.telegram.org infura.io alchemy.com quiknode.pro hooks.zapier.com hc-ping.com
	maker.ifttt.com webhook.office.com exchangerate-api.com`)

// path finds random segments that follow one such as "token" or "webhooks", or that are keys on their host.
func (s *scanner) path(host string, at int) {
	end := s.wordEnd(at)
	s.markRead("path", end)
	path, _, _ := strings.Cut(s.text[at:end], "?")
	reach := 0 // how many more segments may be a secret
	if endsIn(host, keyHosts) {
		reach = len(path)
	}
	for segment := range strings.SplitSeq(path, "/") {
		switch {
		case (reach > 0 || strings.HasPrefix(segment, "private-")) && isRandom(segment) && !isPlaceholder(segment):
			s.add(s.between(at, at+len(segment)), "url-path")
		case slices.Contains([]string{"hook", "hooks", "webhook", "webhooks"}, segment):
			reach = max(reach, 3)
		case segment == "key" || sensitivityOf(segment) >= tokenName:
			reach = max(reach, 2)
		}
		reach--
		at += len(segment) + 1
	}
}

// parameter reads the value of a URL's parameter, whose name is at start.
func (s *scanner) parameter(start, end int) {
	text, _, _ := strings.Cut(s.text[end+1:s.wordEnd(end+1)], "#")
	text = strings.TrimRight(text, ",.]")
	isVariable := isPlaceholder(text) || text[0] == '{' || isWords(text) && mentionsSecret(text) && !all(text, upper)
	if !isVariable && IsCredential(s.text[start:end], text) {
		s.add(s.between(end+1, end+1+len(text)), "url-parameter")
	}
}

// dataSource finds the password in user:password@tcp(host) and in Oracle's user/password@host.
func (s *scanner) dataSource(at int) {
	before := s.lineBefore(at, 128)
	login := before[strings.LastIndexAny(before, " \t\"'`=(")+1:]
	separator := ":"
	switch {
	case s.has(at, "@tcp(") || s.has(at, "@unix("):
	case containsAny(before, []string{"sqlplus ", "jdbc:oracle:", "expdp ", "impdp "}):
		separator = "/"
	default:
		return
	}
	if _, password, found := strings.Cut(login, separator); found && password != "password" {
		s.addUnlessPlaceholder(s.between(at-len(password), at), "url-password")
	}
}

// pgpass finds the password in host:port:database:user:password, given a colon that may be the first.
func (s *scanner) pgpass(colon int) {
	if b := s.at(colon + 1); b != '*' && !is(b, digit) {
		return
	}
	at := colon + 1
	var fields [3]string // the port, the database and the user
	for i := range fields {
		end := s.skip(at, nameByte)
		if s.at(at) == '*' {
			end = at + 1
		}
		if end == at || s.at(end) != ':' {
			return
		}
		fields[i], at = s.text[at:end], end+1
	}
	port, user := fields[0], fields[2]
	isPort := port == "*" || all(port, digit) && (strings.Contains(port, "543") || slices.Contains([]string{"6432", "25060", "26257"}, port))
	if !isPort || len(port) == 3 || is(user[0], digit) || is(fields[1][0], digit) {
		return
	}
	password := s.ahead(at, 256)
	if i := strings.IndexAny(password, " \t\r\n\"'`"); i >= 0 {
		password = password[:i]
	}
	if password, _, _ = strings.Cut(password, `\n`); password != "password" {
		s.addUnlessPlaceholder(s.between(at, at+len(password)), "pgpass")
	}
}
