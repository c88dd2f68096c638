package imports

import (
	"strings"
	"testing"

	"github.com/docket/docket/internal/part/claim/merge"
)

func readAll(t *testing.T, text string) (lines []Line) {
	t.Helper()
	if err := Read(strings.NewReader(text), "notes", func(line Line) error { lines = append(lines, line); return nil }); err != nil {
		t.Fatal(err)
	}
	return lines
}

const goodClaim = `{"op_id":"o1","op_type":"ClaimAdded","replica_id":"r","timestamp":"2026-04-07T12:00:00Z","claim":{"claim_id":"c1",` +
	`"key":{"namespace":"n","subject":"s","predicate":"p"},"value":9007199254740993,"confidence":0.5,"timestamp":"2026-04-06 12:00+0530"}}`

func TestStateFuseClaim(t *testing.T) {
	line := readAll(t, "\ufeff\r\n"+goodClaim+"\r\n")[0]
	if line.Err != nil {
		t.Fatal(line.Err)
	}
	c := line.Ops[0].(*merge.Claim)
	if line.Number != 2 || c.Value != "9007199254740993" || c.Import.Time.String() != "2026-04-06T06:30:00Z" {
		t.Errorf("line %d has the value %s at %s", line.Number, c.Value, c.Import.Time)
	}
}

func TestBadLinesAreReported(t *testing.T) {
	edit := func(old, replacement string) string { return strings.Replace(goodClaim, old, replacement, 1) }
	for text, want := range map[string]string{
		goodClaim[:40]:                         "not a JSON value",
		`[1]`:                                  "not a JSON object",
		`{"a":1}`:                              "neither",
		`{"type":"thing"}`:                     "not entity or relation",
		`{"type":"relation","from":"a"}`:       "relationType is missing",
		edit("ClaimAdded", "ClaimLost"):        "not an op_type",
		edit("0.5", "1.5"):                     "from 0 to 1",
		edit("2026-04-06 12:00+0530", "later"): "claim.timestamp",
		edit("9007199254740993", "NaN"):        "not a JSON value",
		edit(`"s"`, "7"):                       "claim.key.subject is not a string",
	} {
		lines := readAll(t, text+"\n"+goodClaim)
		if len(lines) != 2 || lines[0].Err == nil || !strings.Contains(lines[0].Err.Error(), want) || lines[1].Err != nil {
			t.Errorf("%s: got %+v, want %s and then a good line", text, lines, want)
		}
	}
}

func TestLongLine(t *testing.T) {
	err := Read(strings.NewReader("\n"+strings.Repeat("x", MaxLine+1)), "notes", func(Line) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "line 2 is over the limit") {
		t.Errorf("got %v", err)
	}
}
