package redact

import (
	"strings"
	"testing"

	"github.com/docket/docket/internal/testkit/fake"
)

func TestASecretIsFoundAsAReaderSeesIt(t *testing.T) {
	password := fake.Random(fake.Base62, 14)
	spread := func(text string) string { return strings.Join(strings.Split(text, ""), "\x00") }
	for name, c := range map[string]struct{ before, secret, after string }{
		"jq's colours":   {"\x1b[1;39m{\n  \x1b[0m\x1b[34;1m\"password\"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m\"", password, "\"\x1b[0m\n}"},
		"grep's colours": {"DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=", password, "\nPORT=80"},
		"UTF-16LE":       {"\xff\xfe" + spread("password=") + "\x00", spread(password) + "\x00", spread("\nport=80") + "\x00"},
		"UTF-16BE":       {"\xfe\xff\x00" + spread("password="), "\x00" + spread(password), "\x00" + spread("\nport=80")},
	} {
		if got := new(Redactor).Text(c.before + c.secret + c.after); got != c.before+Mark+c.after {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestACellIsASecretHoweverFarDown(t *testing.T) {
	password := fake.Random(fake.Base62, 14)
	table := []byte("user,password,city\n" + strings.Repeat("ann,Zx81q7,Bern\n", 1000) + "bob," + password + ",Oslo\n")
	if new(Redactor).SearchAround(table, password) == "" {
		t.Error("the password is not found")
	}
	if rule := new(Redactor).SearchAround(table, "Oslo"); rule != "" {
		t.Errorf("a city is a secret by the rule %q", rule)
	}
}
