package vectors

import (
	"strconv"
	"strings"
	"testing"

	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
)

// A reading is some text and what it means. Without a meaning, it is an error.
type reading struct {
	Text  string `json:"text"`
	Means string `json:"means,omitempty"`
}

func TestTexts(t *testing.T) {
	id := prooftest.Token(fact()).ID.String()
	token := "docket:fact:" + id
	texts := map[string][]reading{
		"tokens": {
			{token, token}, {strings.ToUpper(token), token}, {"fact:" + id, token}, {id, id}, {"docket:" + id, id},
			{" (`" + token + "`).\n", token}, {"\u201c" + token + "\u201d", token}, {"docket:run-2:" + id, "docket:run-2:" + id},
			{Text: ""}, {Text: token[:len(token)-1]}, {Text: token + "a"}, {Text: id[:51] + "b"}, {Text: "1" + id[1:]},
			{Text: "docket::" + id}, {Text: "docket:2nd:" + id}, {Text: "other:fact:" + id}, {Text: "see " + token},
		},
		"values": {
			{" 1.10 ", "1.10"}, {"1E+05", "1E+05"}, {"-0", "-0"}, {"9007199254740993", "9007199254740993"}, {"1e999999", "1e999999"},
			{`{ "b": [true, null], "a": {} }`, `{"a":{},"b":[true,null]}`}, {`"\u0041\/\u000A\u001F\u007f<"`, `"A/\n\u001f` + "\x7f<\""},
			{`{"\ufb01":2,"\ud83c\udf0a":1}`, "{\"\U0001f30a\":1,\"\ufb01\":2}"}, {`"1e1000000"`, `"1e1000000"`}, {brackets(64), brackets(64)},
			{Text: ""}, {Text: "text"}, {Text: "01"}, {Text: "+1"}, {Text: ".5"}, {Text: "NaN"}, {Text: "1e1000000"}, {Text: "1e0000001"}, {Text: "[1,]"},
			{Text: "1 2"}, {Text: `{"a":1,"\u0061":2}`}, {Text: `"\ud800"`}, {Text: "\"\t\""}, {Text: "\ufeff1"}, {Text: brackets(65)},
		},
		"times": {
			{"1970-01-01", "0 86399999999"}, {"1969-12-31T23:59:59.999999Z", "-1 -1"}, {"1970-01-01T01:00:00+01:00", "0 0"},
			{"1970-01-01 00:01", "60000000 60000000"}, {"1970-01-01t00:00:01z", "1000000 1000000"}, {"1970-01-01T00:00:00.0000019Z", "1 1"},
			{"0001-01-01T00:00:00Z", "-62135596800000000 -62135596800000000"}, {"9999-12-31", "253402214400000000 253402300799999999"},
			{Text: ""}, {Text: "2026-02-29"}, {Text: "2026-3-1"}, {Text: "01/03/2026"}, {Text: "2026-03-01T24:00:00Z"}, {Text: "2026-03-01T23:59:60Z"},
		},
	}
	committed(t, "texts.json", texts)

	for name, read := range map[string]func(string) (string, error){
		"tokens": func(text string) (string, error) {
			token, err := record.ParseToken(text)
			return token.String(), err
		},
		"values": func(text string) (string, error) {
			value, err := record.ParseValue([]byte(text))
			return string(value), err
		},
		"times": func(text string) (string, error) {
			when, err := record.ParseWhen(text)
			return strconv.FormatInt(int64(when.First()), 10) + " " + strconv.FormatInt(int64(when.Last()), 10), err
		},
	} {
		for _, r := range texts[name] {
			if got, err := read(r.Text); (err != nil) != (r.Means == "") || err == nil && got != r.Means {
				t.Errorf("%s: %q gives %q, %v; want %q", name, r.Text, got, err, r.Means)
			}
		}
	}
}
