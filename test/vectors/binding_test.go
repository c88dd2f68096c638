package vectors

import (
	"strings"

	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
)

func field(name, text string) question { return question{Fields: map[string]string{name: text}} }

func bindingVectors(s *suite) {
	token := prooftest.Token(fact())
	yes := func(name string, q question) { s.add(name, usual()).ask(q).accepted("pppp", level) }
	no := func(name string, q question) { s.add(name, usual()).ask(q).refused("pFpp") }

	yes("every question at once", question{
		Token: token.String(), Subject: "weir-7", Property: "level", Value: level, At: "2026-03-01", KnownAt: "2026-03-02",
		Fields: map[string]string{"unit": "m", "source": "gauges.json", "select": "json:$.weir7"},
	})
	no("another subject", question{Subject: "weir-8"})
	no("a prefix of the subject", question{Subject: "weir"})
	no("the subject in other letter case", question{Subject: "Weir-7"})
	no("the right subject and another property", question{Subject: "weir-7", Property: "flow"})
	no("another value", question{Value: "2.76"})
	no("the value as a string", question{Value: `"2.75"`})
	no("null for the value", question{Value: "null"})
	no("another unit", field("unit", "ft"))
	no("no unit, where there is one", field("unit", ""))
	no("another source", field("source", "other.json"))
	no("another selector", field("select", "json:$.weir8"))
	no("a question that the kind does not answer", field("expr", "a + b"))
	no("a question that no kind answers", field("constructor", ""))

	yes("the exact instant", question{At: "2026-03-01T06:00:00Z"})
	yes("the instant in another zone", question{At: "2026-03-01T11:30:00+05:30"})
	no("a microsecond later", question{At: "2026-03-01T06:00:00.000001Z"})
	no("the day before", question{At: "2026-02-28"})
	no("the day of signing", question{At: "2026-03-02"})
	yes("known at the instant of signing", question{KnownAt: "2026-03-02T09:30:00Z"})
	no("known a microsecond before signing", question{KnownAt: "2026-03-02T09:29:59.999999Z"})
	no("known on the day of its valid time", question{KnownAt: "2026-03-01"})

	when := func(name, valid, asked string) draft {
		return s.add(name, prove(fact(func(r *record.Record) { r.Time = at(valid) }))).ask(question{At: asked})
	}
	when("the last microsecond of the day", "2026-03-01T23:59:59.999999Z", "2026-03-01").accepted("pppp", level)
	when("the first microsecond of the next day", "2026-03-02T00:00:00Z", "2026-03-01").refused("pFpp")
	when("a day before 1970", "1969-12-31T23:59:59.999999Z", "1969-12-31").accepted("pppp", level)
	when("the first time there is", "0001-01-01T00:00:00Z", "0001-01-01").accepted("pppp", level)
	when("the last time there is", "9999-12-31T23:59:59.999999Z", "9999-12-31T23:59:59.999999Z").accepted("pppp", level)
	when("times that float64 cannot tell apart", "9999-12-31T23:59:59.999999Z", "9999-12-31T23:59:59.999998Z").refused("pFpp")

	bare := prove(fact(body(nil), value(""), subject("")))
	s.add("a subject, where there is none", bare).ask(question{Subject: "weir-7"}).refused("pFpp")
	s.add("null, where there is no value", bare).ask(question{Value: "null"}).refused("pFpp")
	s.add("a unit, where there is none", bare).ask(field("unit", "m")).refused("pFpp")
	s.add("no unit, where there is none", bare).ask(field("unit", "")).accepted("pppp", "")
	s.add("a unit that is not text", prove(fact(body(map[string]any{"unit": 1})))).ask(field("unit", "1")).refused("pFpp")

	s.add("a token alone asks nothing", usual()).ask(question{Token: token.String()}).accepted("p-pp", level)
	yes("a bare id in capitals", question{Token: strings.ToUpper(token.ID.String()), Subject: "weir-7"})
	no("a bare id offered for another subject", question{Token: token.ID.String(), Subject: "weir-8"})
	token.Kind = "derivation"
	s.add("a token of another kind", usual()).ask(question{Token: token.String()}).reports(token).refused("pFpp")
}

// compare adds a vector for each stated value, against a record's.
func (s *suite) compare(have record.Value, equal []string, different ...string) {
	for _, stated := range equal {
		s.add(string(have)+" is "+stated, prove(fact(value(have)))).ask(question{Value: stated}).accepted("pppp", string(have))
	}
	for _, stated := range different {
		s.add(string(have)+" is not "+stated, prove(fact(value(have)))).ask(question{Value: stated}).refused("pFpp")
	}
}

func numberVectors(s *suite) {
	s.compare("9007199254740993", []string{"9007199254740993", "9.007199254740993e15"}, "9007199254740992")
	s.compare("-18446744073709551617", []string{"-18446744073709551617.0"}, "-18446744073709551616", "18446744073709551617")
	s.compare("0.1", []string{"1E-1"}, "0.10000000000000000001")
	s.compare("1.10", []string{"1.1", "110e-2"}, "1.01", "11")
	for _, reader := range []string{"regexp@2", "css@2"} {
		version := prove(fact(value("1.20"), method(reader)))
		s.add(reader+": 1.20 is 1.20", version).ask(question{Value: "1.20"}).accepted("pppp", "1.20")
		s.add(reader+": 1.20 is not 1.2", version).ask(question{Value: "1.2"}).refused("pFpp")
	}
	s.compare("100", []string{"1e+2"}, "1", "10")
	s.compare("-0.0", []string{"0", "0e7"}, "false")
	s.compare("1e999999", []string{"10e999998"}, "1e999998")
	s.compare("1e-400", nil, "0")
	s.compare(`"007"`, []string{`"007"`}, "7", `"7"`)
	s.compare(`"1.0"`, nil, `"1"`)
	s.compare("true", []string{"true"}, "1")
	s.compare("null", []string{"null"}, `""`)
	s.compare(`{"a":[1.0,9007199254740993],"b":{}}`, []string{`{ "b": {}, "a": [1, 9007199254740993.0] }`},
		`{"a":[1,9007199254740992],"b":{}}`, `{"a":[9007199254740993,1],"b":{}}`, `{"a":[1,9007199254740993],"b":[]}`, `{"a":[1,9007199254740993]}`)
}

func unicodeVectors(s *suite) {
	named := func(name, have, asked string) draft {
		return s.add(name, prove(fact(subject(have)))).ask(question{Subject: asked})
	}
	const odd = "\x00\x1b[2J\n\u202e\ufffd\U0001f30a\U0010ffff"
	named("controls and astral characters in a subject", odd, odd).accepted("pppp", level)
	named("composed is not decomposed", "Z\u00fcrich", "Zu\u0308rich").refused("pFpp")
	named("a Cyrillic look-alike", "w\u0435ir-7", "weir-7").refused("pFpp")
	named("a subject keeps its byte order mark", "\ufeffweir-7", "\ufeffweir-7").accepted("pppp", level)
	named("a byte order mark is not dropped", "\ufeffweir-7", "weir-7").refused("pFpp")
	named("a NUL does not end a subject", "weir-7\x00x", "weir-7").refused("pFpp")
	named("a subject is not trimmed", "weir-7 ", "weir-7").refused("pFpp")
	long := strings.Repeat("\u00e9", record.MaxName/2)
	named("a subject of 1024 bytes", long, long).accepted("pppp", level)

	s.compare("\"\U0001f30a\"", []string{`"\ud83c\udf0a"`}, `"\ufffd"`)
	s.compare("\"\u00e9\"", []string{`"\u00E9"`}, `"e\u0301"`)
	s.compare(`"\u0000\b\t\n\f\r\u001f\"\\/`+"\x7f\u2028\"", []string{`"\u0000\u0008\u0009\u000a\u000c\u000d\u001F\u0022\u005c\/\u007f\u2028"`})
	// In UTF-16 the astral name sorts first, and in UTF-8 last.
	s.compare("{\"\U0001f30a\":1,\"\ufb01\":2}", []string{`{"\ufb01":2,"\ud83c\udf0a":1}`})
	// JavaScript objects put names like integers first, and treat one name apart.
	s.compare(`{"10":1,"9":2,"__proto__":3}`, []string{`{"__proto__":3,"9":2,"10":1}`}, `{"10":1,"9":2}`)

	keys := map[string]any{"\U0001f30a": 1, "\ufb01a": -1 << 63, "z": []byte{0xff}, "aa": true, "unit": "\u00b5g/m\u00b3", "__proto__": 1<<63 - 1}
	s.add("body fields sort by length, then by bytes", prove(fact(body(keys)))).ask(field("unit", "\u00b5g/m\u00b3")).accepted("pppp", level)
}

func ageVectors(s *suite) {
	const day = 24 * 60 * 60
	aged := func(name, now string) draft { return s.add(name, usual()).now(now).ask(question{MaxAge: 2 * day}) }
	aged("exactly as old as allowed", "2026-03-03T06:00:00Z").accepted("p-pp---p", level)
	aged("a microsecond too old", "2026-03-03T06:00:00.000001Z").stale("p-pp---F", level)
	aged("five minutes in the future", "2026-03-01T05:55:00Z").accepted("p-pp---p", level)
	aged("further in the future", "2026-03-01T05:54:59Z").stale("p-pp---F", level)
	aged("too old, with current required", "2027-01-01").require("current").stale("p-pp---F", level)
	aged("too old, and untrusted", "2027-01-01").trust(newLog().Trust()).refused("p-Fp")
	s.add("too old, and about something else", usual()).now("2027-01-01").ask(question{Subject: "weir-8", MaxAge: day}).refused("pFpp---F")
	postdated := prove(fact(func(r *record.Record) { r.Time = at("2027-01-01") }))
	s.add("no fresher than its signature", postdated).now("2027-01-01").ask(question{MaxAge: day}).stale("p-pp---F", level)
	s.add("planned for a time that has not come", postdated).now("2026-12-31T23:59:59Z").stale("p-pp---F", level)
	s.add("planned for a time that has come", postdated).now("2027-01-01").accepted("p-pp", level)
	s.add("planned, and asked about for its time", postdated).now("2026-06-01").ask(question{At: "2027-01-01"}).accepted("pppp", level)
	s.add("signed under a clock that was ahead", usual()).now("2025-03-01").accepted("p-pp", level)
}
