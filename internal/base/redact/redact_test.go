package redact

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	mixed = upper + "abcdefghijklmnopqrstuvwxyz0189"
)

// random makes the tests' credentials, so that no scanner finds any in this file.
func random(alphabet string, n int) string {
	source := rand.New(rand.NewPCG(uint64(n), 1))
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

func TestSecretsGoAndTheRestStays(t *testing.T) {
	keyBody := strings.Repeat("\n"+random(mixed, 64), 40)
	for _, c := range []struct{ before, secret, after string }{
		{"token is ", "ghp_" + random(mixed, 36), " now"},
		{"id ", "AKIA" + random(upper, 16), "\n"},
		{"", "sk-ant-api03-" + random(mixed, 93) + "AA", ""},
		{"", "sk-proj-" + random(mixed, 74) + "T3BlbkFJ" + random(mixed, 74), "\n"},
		{"jwt ", "eyJ" + random(mixed, 300) + ".eyJ" + random(mixed, 900) + "." + random(mixed, 43), " ok"},
		{"datadog_site_id = ", random("abcdef0123456789", 40), ""},
		{"", "-----BEGIN RSA PRIVATE" + " KEY-----" + keyBody + "\n-----END RSA PRIVATE" + " KEY-----", "\nnext"},
		{"-----BEGIN PRIVATE" + " KEY-----", keyBody, ""},
		{"docket sync https://", "docket-token-" + strings.ToLower(random(upper, 26)), "@docket.example.com"},
		{"psql postgres://app:", "hunter2", "@db/app"},
		{"git clone https://me:", "p@ss", "@example.com/r.git"},
		{"git clone https://", random(mixed, 20), "@example.com/r.git"},
		{"$ docket serve token add ci\n", "docket-token-" + strings.ToLower(random(upper, 26)), "\n"},
		{"Server=db;Uid=app;Pwd=", "hunter2", ";Encrypt=yes"},
		{"redis://:", "abc", "@cache"},
		{"https://example.com/a.tif?sv=1&sig=", "abc%2Fdefghi", "&x=1"},
		{"https://example.com/?access_token=", "abc", "&x=1"},
		{"PGPASSWORD=", "hunter2", " psql"},
		{`DB_PASSWORD="`, "two words", `" make`},
		{"TOKEN=", "abc", ";make test"},
		{"tool --password ", "hunter2", " --verbose"},
		{"tool --api-key=", "abc", ""},
		{"mysql -u root -p", "hunter2", " app"},
		{"docker login -u me -p ", "hunter2", " registry"},
		{"curl -u ", "me:hunter2", " https://example.com"},
		{"Authorization: Bearer ", "abc.def", "\r\n"},
		{"db:\n  password: ", "hunter2", "\n  host: db"},
		{`{"password": "`, "hunter2", `"}`},
	} {
		for _, padding := range []string{"", strings.Repeat("the key to an api, and a token\n", 400)} {
			var r Redactor
			got := r.Text(padding + c.before + c.secret + c.after)
			if want := c.before + Mark + c.after; got != padding+want || len(r.Found()) == 0 {
				t.Errorf("got %q by %v, want %q", strings.TrimPrefix(got, padding), r.Found(), want)
			}
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	token := "docket:fact:" + strings.ToLower(random(upper, 52))
	for _, text := range []string{
		"--- PASS: TestToken (0.00s)\nPASS\nok  \texample.com/auth\t0.2s\n",
		"syntax error: unexpected token: }",
		"cd a; pwd=$(pwd); PWD=/tmp git clone https://someone@example.com/r.git",
		"max_tokens=100 if token==nil",
		"tool --password-stdin --token --verbose",
		"PASSWORD=$DB_PASSWORD tool --token ${TOKEN}",
		"https://example.com:8080/a@b git@example.com:a/b.git",
		"token=" + token + ` {"token": "` + token + `"}`,
		"commit " + random("abcdef0123456789", 40),
		"\xff\xfe binary \x00",
	} {
		var r Redactor
		if got := r.Text(text); got != text || len(r.Found()) > 0 {
			t.Errorf("%q became %q by %v", text, got, r.Found())
		}
	}
}

func TestEnvironment(t *testing.T) {
	r := New([]string{"DEPLOY_TOKEN=plain words here", "USE_TOKEN=true", "HOME=/home/someone"})
	if got := r.Text("true: plain words here in /home/someone"); got != "true: [redacted] in /home/someone" {
		t.Error(got)
	}
}

func TestArgs(t *testing.T) {
	for _, c := range [][2][]string{
		{{"tool", "--password", "two words", "file"}, {"tool", "--password", Mark, "file"}},
		{{"tool", "--password=two words"}, {"tool", "--password=" + Mark}},
		{{"curl", "-u", "me:hunter2", "https://example.com"}, {"curl", "-u", Mark, "https://example.com"}},
		{{"sh", "-c", "TOKEN=abc make"}, {"sh", "-c", "TOKEN=" + Mark + " make"}},
		{{"go", "test", "", "./..."}, {"go", "test", "", "./..."}},
	} {
		if got := new(Redactor).Args(c[0]); !slices.Equal(got, c[1]) {
			t.Errorf("got %q, want %q", got, c[1])
		}
	}
}

func TestJSON(t *testing.T) {
	a, b := "ghp_"+random(mixed, 36), "ghp_"+random(mixed[1:], 36)
	for in, want := range map[string]string{
		`{"n": 9007199254740993, "x": 1.10}`:          `{"n":9007199254740993,"x":1.10}`,
		`{"db": {"Password": "a", "password": 1234}}`: `{"db":{"Password":"[redacted]","password":"[redacted]"}}`,
		`["--token", "abcdefgh", "abcdefgh"]`:         `["--token","[redacted]","abcdefgh"]`,
		`"line\nPASSWORD\u003dx\nline"`:               `"line\nPASSWORD=[redacted]\nline"`,
		`{"` + a + `":1,"` + b + `":2}`:               `{"[redacted]1":1,"[redacted]2":2}`,
		`{"nextPageToken":"abcdefgh"}`:                `{"nextPageToken":"abcdefgh"}`,
	} {
		if got, err := new(Redactor).JSON([]byte(in)); string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	for _, bad := range []string{"", "{", "1 2"} {
		if _, err := new(Redactor).JSON([]byte(bad)); err == nil {
			t.Errorf("%q was taken for JSON", bad)
		}
	}
}

// A newer gitleaks must not bring a rule that fails only when its keyword is met.
func TestEveryRuleCompiles(t *testing.T) {
	if n := len(rules().Rules); n < 200 {
		t.Fatalf("only %d rules", n)
	}
	for _, r := range rules().Rules {
		if _, err := regexp.Compile(strings.ReplaceAll(r.Regex, namePrefix, "")); err != nil || len(r.Keywords) == 0 {
			t.Errorf("%s: %v, with %d keywords", r.ID, err, len(r.Keywords))
		}
		for _, list := range r.Allowlists {
			list.allows("", "")
		}
	}
}

func TestASecretIsFoundWhereverItStands(t *testing.T) {
	secret := "ghp_" + random(mixed, 36)
	words := rapid.SliceOfN(rapid.SampledFrom([]string{"ghp_", "key", "curl ", " ", "\n", "é", strings.Repeat("x", 3000)}), 0, 12)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(words.Draw(t, "before"), "") + " " + secret + " " + strings.Join(words.Draw(t, "after"), "")
		if strings.Contains(new(Redactor).Text(text), secret[4:20]) {
			t.Fatal("the secret survived")
		}
	})
}

func BenchmarkText(b *testing.B) {
	text := strings.Repeat("=== RUN   TestParse/case\n--- PASS: TestParse/case (0.00s)\n    parse_test.go:12: the key is missing\n", 5000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		new(Redactor).Text(text)
	}
}
