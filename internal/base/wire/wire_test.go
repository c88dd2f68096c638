package wire

import (
	"bytes"
	"encoding/hex"
	"math"
	"strings"
	"testing"
)

// profile maps CBOR, in hex, to a part of the error that it gives, if any.
var profile = map[string]string{
	"00": "", "17": "", "1818": "", "190100": "", "1a00010000": "", "1b0000000100000000": "",
	"1b7fffffffffffffff": "", "3b7fffffffffffffff": "", "f4": "", "f5": "", "40": "", "62c3a9": "", "80": "",
	"a2616200626161f5": "", strings.Repeat("81", MaxDepth) + "00": "",

	"": "cut short", "18": "cut short", "4200": "cut short", "8200": "cut short", "a16161": "cut short",
	"9b7fffffffffffffff": "cut short", "0000": "bytes follow",
	"1817": "shortest", "1900ff": "shortest", "1a0000ffff": "shortest", "1b00000000ffffffff": "shortest", "5800": "shortest",
	"1b8000000000000000": "64 signed bits", "3b8000000000000000": "64 signed bits",
	"f6": "not allowed", "f7": "not allowed", "f93c00": "not allowed", "c000": "not allowed", "9fff": "not allowed", "1c": "not allowed",
	"61ff": "UTF-8", "63eda080": "UTF-8", "62c0af": "UTF-8",
	"a10000": "map keys", "a1f500": "map keys", "a2616200616100": "map keys", "a2616100616100": "map keys", "a262616100616200": "map keys",
	strings.Repeat("81", MaxDepth+1) + "00": "nested",
}

func unhex(text string) []byte { return must(hex.DecodeString(text)) }

func TestCheck(t *testing.T) {
	for text, want := range profile {
		if err := Check(unhex(text)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestEncodeRefusesWhatTheProfileLeavesOut(t *testing.T) {
	for _, v := range []any{1.5, nil, (*int)(nil), uint64(math.MaxUint64), "\xff", map[int]int{1: 1}} {
		if data, err := Encode(v); err == nil {
			t.Errorf("%#v encodes as %x", v, data)
		}
	}
}

func TestOnlyPickPassesOverUnknownFields(t *testing.T) {
	var into struct {
		A int `cbor:"a"`
	}
	data := must(Encode(map[string]int{"a": 1, "A": 2}))
	if err := Pick(data, &into); err != nil || into.A != 1 {
		t.Errorf("Pick gives %d, %v", into.A, err)
	}
	if Decode(data, &into) == nil {
		t.Error("Decode accepts an unknown field")
	}
}

func TestReaderKeepsItsFirstError(t *testing.T) {
	r := NewReader(must(Encode(map[string]any{"a": []string{"x", "y"}, "b": -1, "c": []byte{1}})))
	r.Map(3, 3)
	if got := Array(r.Field("a"), (*Reader).Text); strings.Join(got, "") != "xy" || r.Close() != nil {
		t.Fatalf("got %q, %v", got, r.Close())
	}
	if r.Field("b").Uint() != 0 || len(r.Field("c").Bytes()) != 0 {
		t.Error("it reads on after a mismatch")
	}
	if err := r.Close(); err == nil || !strings.Contains(err.Error(), "unsigned integer") {
		t.Errorf("got %v", err)
	}
}

// FuzzCheck holds Check against the CBOR library: what it accepts has one encoding.
func FuzzCheck(f *testing.F) {
	for text := range profile {
		f.Add(unhex(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if Check(data) != nil {
			return
		}
		var v any
		if err := Decode(data, &v); err != nil {
			t.Fatal(err)
		}
		if again, err := Encode(v); err != nil || !bytes.Equal(again, data) {
			t.Fatalf("%x encodes again as %x, %v", data, again, err)
		}
	})
}
