package emem

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestDamageIsNamed(t *testing.T) {
	for data, want := range map[string]string{
		`{"tslot": 1,}`:          "malformed emem JSON",
		`[{"fact_cid": "`:        "malformed emem JSON",
		"\xa2\x65tslot\x01":      "malformed emem CBOR",
		`{"other": 1,}`:          "not an emem record",
		"[1](emem:fact:a:b) ...": "not an emem record",
	} {
		if _, err := new(fileSet).Add([]byte(data)); !strings.Contains(fmt.Sprint(err), want) || errors.Is(err, errNotEmem) != strings.HasPrefix(want, "not") {
			t.Errorf("%q: got %v, want %s", data, err, want)
		}
	}
}

func TestJSONAsPowerShellSavesIt(t *testing.T) {
	data, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(`{"sth": {"tree_size": 7}}`))
	var d fileSet
	if _, err := d.Add(data); err != nil || len(d.heads) != 1 || d.heads[0].Size != 7 {
		t.Errorf("got %v, %v", d.heads, err)
	}
}
