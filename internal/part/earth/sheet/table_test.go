package sheet

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket/internal/read/table"
	"github.com/docket/docket/record"
)

func TestTimesAsProgramsSaveThem(t *testing.T) {
	scene := record.TimeOf(time.Date(2023, 7, 2, 5, 40, 12, 345678000, time.UTC))
	for text, want := range map[string]string{
		"2023-07-02":                      "<nil>",
		"2023-07-02T05:40:12.345678+0000": "<nil>",
		"2023-07-02T11:10:12+0530":        "<nil>",
		"2023/07/02 05:40:12.345+00":      "<nil>",
		"2023-07-02 05:40 UTC":            "<nil>",
		"2023-07-02T05:40:12+0100":        "but the record's is",
		"2023-07-02T05:40:13Z":            "but the record's is",
		"2023-07-03":                      "but the record's is",
		"02/07/2023 05:40":                "ambiguous",
		"":                                "unreadable",
	} {
		if got := fmt.Sprint(bindTime(text, scene)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestANullDoesNotHideARepeatedProperty(t *testing.T) {
	const file = `{"type":"Feature","properties":{"value":null,"Value":1},"geometry":{"type":"Point","coordinates":[1,2]}}`
	for range 50 { // properties are read in no set order
		if _, err := ReadTable(strings.NewReader(file), nil); !strings.Contains(fmt.Sprint(err), "two properties") {
			t.Fatalf("got %v", err)
		}
	}
}

func TestOnlyATitleMayStandAboveTheHeader(t *testing.T) {
	const genuine = "lat,lng,product,token\n1,2,p,x\n"
	for above, want := range map[string]int{"": 0, "NDVI, June 2023\n\n": 2, "Plots,,,\r\n,,,\r\n": 2, "\"NDVI, Lahaul, 2023\",,,\n": 1} {
		if got, err := ReadTable(strings.NewReader(above+genuine), nil); err != nil || got.Above != want {
			t.Errorf("%q: got %+v, %v", above, got, err)
		}
	}
	for _, above := range []string{"1,2,forged,x\n\n", "id,value\nA,0.9\n", "id;value\nA;0.9\n", "\"id\",\"value\"\n\"A\",\"0.9\"\n"} {
		if _, err := ReadTable(strings.NewReader(above+genuine), nil); !strings.Contains(fmt.Sprint(err), "--header-line 3") {
			t.Errorf("%q: got %v", above, err)
		}
		if got, err := ReadTable(strings.NewReader(above+genuine), map[string]string{table.HeaderLine: "3"}); err != nil || got.Above != 2 {
			t.Errorf("%q with the header named: got %+v, %v", above, got, err)
		}
	}
}

func TestValuesCannotHideUnderAnotherHeading(t *testing.T) {
	for file, want := range map[string]string{
		"lat,lng,product,token,ndvi\n1,2,p,x,0.9\n":                                                                            `values in ["ndvi"]`,
		"lat,lng,product,token,value,owner\n1,2,p,x,0.9,A\n":                                                                   "<nil>",
		`{"type":"Feature","properties":{"product":"p","token":"x","ndvi":1},"geometry":{"type":"Point","coordinates":[1,2]}}`: `values in ["ndvi"]`,
	} {
		if _, err := ReadTable(strings.NewReader(file), nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", file, err, want)
		}
	}
}

func TestAFeaturesOtherCoordinatesAreNotTakenAsChecked(t *testing.T) {
	for file, want := range map[string]string{
		`{"type":"Feature","properties":{"product":"p","token":"x","value":1,"lat":2,"long":9},"geometry":{"type":"Point","coordinates":[1,2]}}`: "[long]",
		"latitude,long,product,token\n1,2,p,x\n":       "[]",
		"y,x,product,token\n1,2,p,x\n":                 "[]",
		"lat,lng,x,product,token,value\n1,2,3,p,x,1\n": "[x]",
	} {
		if got, err := ReadTable(strings.NewReader(file), nil); err != nil || fmt.Sprint(got.Unchecked) != want {
			t.Errorf("%q: got %+v, %v, want %s", file, got, err, want)
		}
	}
}

func TestCellsCannotShiftForAnotherReader(t *testing.T) {
	for file, want := range map[string]string{
		"id,value,lat,lng,product,token\nA,0.5,1,2,p,x,\n":           "line 2 has more cells",
		"id,value,lat,lng,product,token\n \"A,0.9,B\",0.5,1,2,p,x\n": "line 2 has a space before",
		"id,value,lat,lng,product,token,\nA,0.5,1,2,p,x,\n,,,,,,\n":  "<nil>",
		"id,value,lat,lng,product,token\n\"A,B\", \"0.5\",1,2,p,x\n": "<nil>",
	} {
		if _, err := ReadTable(strings.NewReader(file), nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", file, err, want)
		}
	}
}
