package cell64

import (
	"encoding/csv"
	"os"
	"testing"

	"github.com/docket/docket/internal/testkit/needs"
)

func TestPublishedVectors(t *testing.T) {
	f, err := os.Open(needs.Shared(t, "data/emem/cell64_vectors.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		kind, want := row[0], row[3]
		lat, lng, err := ParsePoint(row[1] + "," + row[2])
		if err != nil {
			t.Fatal(err)
		}
		cell := At(lat, lng)
		if cell.String() != want {
			t.Errorf("At(%v, %v) = %v, want %v", lat, lng, cell, want)
		}
		if gotLat, gotLng := cell.Centre(); kind == "node" && (gotLat != lat || gotLng != lng) {
			t.Errorf("centre of %v = %v, %v, want %v, %v", cell, gotLat, gotLng, lat, lng)
		}
	}
}

func TestEveryGroupReadsBack(t *testing.T) {
	for low := range Cell(1 << 16) {
		cell := At(12, 34)&^0xffff | low
		if got, err := Parse(cell.String()); err != nil || got != cell {
			t.Fatalf("Parse(%q) = %v, %v", cell, got, err)
		}
	}
}

func TestOnlyOneSpellingParses(t *testing.T) {
	for _, name := range []string{
		"", "defi.zb572.xoso", "defi.zb572.XOSO.zb1ec", "defi.zB572.xoso.zb1ec", "defi.zb572.z0001.zb1ec",
		"baba.zb572.xoso.zb1ec", "defi.zb972.xoso.zb1ec", "baba.defi.zb572.xoso.zb1ec",
	} {
		if cell, err := Parse(name); err == nil {
			t.Errorf("Parse(%q) = %v", name, cell)
		}
	}
}

func TestParsePointRefuses(t *testing.T) {
	for _, text := range []string{"", "1", "1,2,3", "91,0", "0,181", "NaN,0", "0,Inf", "1;2"} {
		if _, _, err := ParsePoint(text); err == nil {
			t.Errorf("ParsePoint(%q) succeeded", text)
		}
	}
}
