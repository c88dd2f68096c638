package selector

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/docket/docket/record"
)

func parse(t testing.TB, text string) Selector {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func document(text string) *Document { return NewDocument([]byte(text)) }

const (
	stations = "Station,Day,Temp\nA,1,1.50\nA,2,\nB,1,007\nB,1,8\n\"x]=\",1,9\n"
	page     = `<p id=a>1.<b>10</b></p><table><tr><td>1<td>2<script>x</script></table><a href="/z">é  &amp;</a>`
)

// selections fix the meaning of version 1 of each reader.
var selections = []struct{ source, selector, want string }{
	{"a\nb\n", "", `"a\nb\n"`},
	{"a\n12\nc", "lines:2", `"12"`},
	{"a\n b\nc\n", "lines:2-3", `" b\nc"`},
	{`{"a":{"id":9007199254740993,"v":1.10}}`, "json:$.a", `{"id":9007199254740993,"v":1.10}`},
	{`{"a":null}`, "json:$.a", `null`},
	{`{"d":4,"b":2,"a":1,"c":[3]}`, "json:$.*", `[1,2,[3],4]`},
	{`{"z":{"v":2},"a":{"v":1},"v":0}`, "json:$..v", `[0,1,2]`},
	{`[{"n":"a","v":1},{"n":"b..","v":2e0}]`, "json:$[?@.n=='b..' && match(@.n, 'b.*')].v", `[2e0]`},
	{`{"want":2,"l":[{"v":1},{"v":2}]}`, "json:$.l[?@.v==$.want][*]", `[2]`},
	{"a: [1.10, 9007199254740993, 123456789012345678901234, 007, 0x1f, +.5, .inf, '1', no, True, ~, 2024-01-02, !Ref x]\n", "yaml:$.a",
		`[1.10,9007199254740993,123456789012345678901234,"007",31,0.5,".inf","1","no",true,null,"2024-01-02","!Ref x"]`},
	{"b: &b {x: 1, y: 2}\nc:\n  y: 3\n  <<: *b\n", "yaml:$.c", `{"x":1,"y":3}`},
	{"a: 1\n---\na: 2\n---\n", "yaml:$[1].a", `2`},
	{"a.b = [1.10, 1_000, 0o17, nan, 2024-01-02, {c = true}]\n", "toml:$.a.b", `[1.10,1000,15,"nan","2024-01-02",{"c":true}]`},
	{"[[p]]\nn = 1\n[[p]]\nn = 2\n[p.q]\ns = \"\"\"a\nb\"\"\"\n", "toml:$.p", `[{"n":1},{"n":2,"q":{"s":"a\nb"}}]`},
	{"x\ngo 1.10\n", `regexp:^go (\S+)$`, `1.10`},
	{"id 007, id 007", `regexp:id (\d+)`, `"007"`},
	{"at 12e45678", `regexp:\d\w+`, `"12e45678"`},
	{"v1 v2", `regexp:\A(?s:.*?)v(\d)`, `1`},
	{page, "css:body #a", `1.10`},
	{page, "css:tr", `"1 2"`},
	{page, "css:a", `"é &"`},
	{page, "css:a::attr(href)", `"/z"`},
	{stations, "csv:TEMP[station=A][day=1]", `1.50`},
	{stations, "csv:temp[station=B][#1]", `"007"`},
	{stations, "csv:temp[#4]", `8`},
	{stations, `csv:temp[station="x]="]`, `9`},
	{"Report\n\nk;v\nA;1.234,5\n", "csv:v[k=A]", `1234.5`},
	{`{"k":1,"v":"1"}` + "\n" + `{"v":[1.0],"k":"b"}`, "jsonl:v[k=b]", `[1.0]`},
}

func TestSelect(t *testing.T) {
	for _, c := range selections {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(c.source)
		for _, source := range []string{c.source, "\uFEFF" + strings.ReplaceAll(c.source, "\n", "\r\n"), utf16} {
			s := parse(t, c.selector)
			got, stored, err := document(source).Select(s, nil)
			again, _, _ := document(source).Select(parse(t, s.String()), stored)
			if err != nil || string(got) != c.want || again != got {
				t.Errorf("%s of %q = %s, then %s, %v; want %s", c.selector, source, got, again, err, c.want)
			}
		}
	}
}

func TestEncoding(t *testing.T) {
	got, stored, err := document("caf\xe9").Select(Selector{}, Options{"encoding": "windows-1252"})
	if got != `"café"` || stored["encoding"] != "windows-1252" {
		t.Errorf("got %s, %v, %v", got, stored, err)
	}
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [x,x,x,x,x,x,x,x,x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	const noMatch = "nothing matches"
	for _, c := range []struct{ source, selector, want string }{
		{`{}`, "json:$.a", noMatch},
		{`[]`, "json:$[*]", noMatch},
		{"a\n", "lines:1-2", noMatch},
		{"a", "regexp:b", noMatch},
		{page, "css:h1", noMatch},
		{stations, "csv:temp[station=Z]", noMatch},
		{stations, "csv:wind[station=A]", noMatch},
		{stations, "csv:temp[station=A][day=2]", noMatch},
		{stations, "csv:temp[station=B][#3]", noMatch},
		{stations, "csv:temp[station=B]", "[#1] to [#2]"},
		{"k;v\nA;1,234\n", "csv:v[k=A]", "--decimal"},
		{"v1 v2", `regexp:v(\d)`, "2 times"},
		{page, "css:td", "nth-of-type"},
		{"\xff\x00", "", "not UTF-8"},
		{strings.Repeat("a", record.MaxSize+1), "", "limit"},
		{"{\"a\":1,\n\"a\":2}", "json:$.a", "line 2: duplicate"},
		{`{"a":`, "json:$.a", "unexpected EOF"},
		{"{}\n{}", "json:$", "jsonl:"},
		{"a: 1\na: 2", "yaml:$.a", "line 2"},
		{"a = 1\na = 2", "toml:$.a", "already"},
		{bomb, "yaml:$.a0", "aliases"},
		{"&a [*a]", "yaml:$", "nested"},
		{nested(1000), "json:$", "nested"},
		{nested(1000), "yaml:$", "nested"},
		{"a=" + nested(1000), "toml:$", "nested"},
		{strings.Repeat("a.", 1000) + "a=1", "toml:$", "nested"},
		{nested(150), "json:$..*..*..*..*..*..*", "visits"},
		{strings.Repeat("<div>", 400), "css:p div div div div div div", "too complex"},
		{strings.Repeat("a", 1<<20), "regexp:" + strings.Repeat("a{1000}", 20), "too complex"},
	} {
		got, _, err := document(c.source).Select(parse(t, c.selector), nil)
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, ErrNoMatch) != (c.want == noMatch) {
			t.Errorf("%.60s of %.40q = %.40s, %v; want %q", c.selector, c.source, got, err, c.want)
		}
	}
}

func TestParseRefusals(t *testing.T) {
	for _, text := range []string{
		"$.a", "json:a", "json:$[", "lines:0", "lines:3-2", "lines:", "regexp:(", "regexp:", "css:[", "csv:", "csv:a[b]",
		"csv:a[b=c", "csv:a[#0]", `csv:"a`, "json:$[?@.id==9007199254740993]", "json:$[?@..a]", "json:$[?@[0,0]]", "json:$[?$.*]",
	} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q parses", text)
		}
	}
}

func TestReselect(t *testing.T) {
	const (
		long  = "const retries = defaultRetries * 3 // generous"
		flags = "a:\n  on: true\nb:\n  on: true\n"
	)
	for _, c := range []struct {
		name, selector, before, after string
		retained                      bool
		want                          string // "same", "gone" or the new value; and the note
	}{
		{"in place", "lines:1", "a\nb\n", "a\nc\n", false, "same"},
		{"distinctive", "lines:1", long, "x\n" + long, false, "same moved to line 2"},
		{"short, not retained", "lines:1", "}\n", "x\n}\n", false, `"x"`},
		{"short", "lines:2-3", "a\nb\nc\n", "x\na\nb\nc\n", true, "same moved to lines 3-4"},
		{"first line", "lines:1", "a\nb\n", "x\na\nb\n", true, "same moved to line 2"},
		{"repeated", "lines:4", flags, "#\n" + flags, true, "same moved to line 5"},
		{"brace", "lines:4", "f {\n}\ng {\n}\n", "//\nf {\n}\ng {\n}\n", true, "same moved to line 5"},
		{"its twin remains", "lines:2", flags, "a:\n  on: false\nb:\n  on: true\n", true, `"  on: false"`},
		{"its twin takes its line", "lines:2", flags, "b:\n  on: true\na:\n  on: false\n", true, `"  on: false" now at line 4`},
		{"a twin is added", "lines:2", "a:\n  on: true\n", "a:\n  on: false\nb:\n  on: true\n", true, `"  on: false"`},
		{"another section", "lines:2", "[a]\non=1\n", "[a]\non=0\n[b]\non=1\n", true, `"on=0"`},
		{"removed from its block", "lines:3", "a:\n  x: 1\n  on: true\n", "a:\nb:\n  on: true\n", true, "gone"},
		{"a distinctive twin remains", "lines:2", "f\n" + long + "\ng\n" + long, "f\nx\ng\n" + long, true, `"x"`},
		{"cut off", "lines:2", "a\nb\n", "a\n", true, "gone"},
		{"saved anew", "csv:v[k=A]", "k,v\nA,1.5\n", "Title\nK;V\nB;2\nA;1,5\n", false, "same"},
		{"title removed", "csv:v[k=A]", "Title\nk,v\nA,1.5\n", "k,v\nA,2.5\n", false, "2.5"},
		{"mark changed", "csv:v[k=A]", "k;v\nA;1.234\nB;1,5\n", "k;v\nA;1.234\nB;1.5\n", false, "1.234"},
		{"column removed", "csv:v[k=A]", "k,v\nA,1\n", "k,w\nA,1\n", false, "gone"},
		{"json", "json:$.a", `{"a":1}`, `{"b":0,"a":1.0}`, false, "same"},
	} {
		s, old := parse(t, c.selector), document(c.before)
		then, stored, err := old.Select(s, nil)
		if err != nil {
			t.Fatal(c.name, err)
		}
		if !c.retained {
			old = nil
		}
		now, note, err := document(c.after).Reselect(s, stored, then, old)
		got := string(now)
		switch {
		case errors.Is(err, ErrNoMatch):
			got = "gone"
		case err == nil && now.Equal(then):
			got = "same"
		}
		if got = strings.TrimSpace(got + " " + note); got != c.want {
			t.Errorf("%s: got %s (%v), want %s", c.name, got, err, c.want)
		}
	}
}

// FuzzSelect checks that a selection is a value in normal form that its stored
// options and its selector's spelling read again.
func FuzzSelect(f *testing.F) {
	for _, c := range selections {
		f.Add(c.source, c.selector)
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		d := document(source)
		value, stored, err := d.Select(s, nil)
		if err != nil {
			return
		}
		if normal, err := record.ParseValue([]byte(value)); normal != value {
			t.Fatalf("%s is not in normal form: %v", value, err)
		}
		if again, _, err := document(source).Select(parse(t, s.String()), stored); again != value {
			t.Fatalf("%s, then %s, %v", value, again, err)
		}
		if now, note, err := document(source).Reselect(s, stored, value, d); now != value || note != "" {
			t.Fatalf("%s, but unchanged it is %s, %q, %v", value, now, note, err)
		}
	})
}

func BenchmarkCell(b *testing.B) {
	const rows = 1_000_000
	var text strings.Builder
	text.WriteString("k,v\n")
	selectors := make([]Selector, rows)
	for i := range selectors {
		fmt.Fprintf(&text, "s%d,%d.5\n", i, i)
		selectors[i] = parse(b, fmt.Sprintf("csv:v[k=s%d]", i))
	}
	d := document(text.String())
	_, stored, _ := d.Select(selectors[0], nil)
	for i := 0; b.Loop(); i++ {
		if _, _, err := d.Select(selectors[i%rows], stored); err != nil {
			b.Fatal(err)
		}
	}
}
