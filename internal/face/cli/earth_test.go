package cli

import (
	"encoding/base32"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/docket/docket/internal/testkit/earthtest"
	"github.com/docket/docket/internal/testkit/geotifftest"
	"github.com/docket/docket/internal/testkit/needs"
)

// withEnv returns script parameters that also set variables, given as names and values.
func withEnv(params testscript.Params, pairs ...string) testscript.Params {
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		for i := 0; i < len(pairs); i += 2 {
			env.Setenv(pairs[i], pairs[i+1])
		}
		return setup(env)
	}
	return params
}

// TestEarth runs the scripts of testdata/earth. $EARTH serves made-up data, and
//
//	raster FILE BASE   writes 4×4 pixels of 0.25° below 47° N, 8° E, each BASE + 4 row + column; 15 is nodata
func TestEarth(t *testing.T) {
	world := new(earthtest.Server)
	world.AddSeasons(0)
	world.AddForest()
	server := httptest.NewServer(world)
	t.Cleanup(server.Close)
	examples, err := filepath.Abs("../../../examples")
	if err != nil {
		t.Fatal(err)
	}
	params := withEnv(scriptParams("testdata/earth"), "EARTH", server.URL, "EXAMPLES", examples)
	params.Cmds["raster"] = func(ts *testscript.TestScript, _ bool, args []string) {
		base, err := strconv.Atoi(args[1])
		ts.Check(err)
		im := geotifftest.Image{
			EPSG: 4326, West: 8, North: 47, PixelSize: 0.25, Width: 4, Height: 4, Type: geotifftest.Uint16, NoData: "15",
			Pixel: func(col, row int) float64 { return float64(base + 4*row + col) },
		}
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), im.Bytes(), 0o666))
	}
	testscript.Run(t, params)
}

// TestEmem runs the scripts of testdata/emem. $E holds what the real service produced.
// $SERVICE replays its answers about the elevation of Fuji.
func TestEmem(t *testing.T) {
	data := needs.Shared(t, "data/emem")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v1/log/inclusion":
			http.ServeFile(w, r, filepath.Join(data, "log/fuji_inclusion.json"))
		case "/v1/log/entries":
			entry, _ := os.ReadFile(filepath.Join(data, "log/fuji_entry.cbor"))
			fmt.Fprintf(w, `{"entries": [{"entry_cbor_b32": %q}]}`, base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(entry))
		default:
			http.ServeFile(w, r, filepath.Join(data, "records/fuji_elev.cbor"))
		}
	}))
	t.Cleanup(server.Close)
	testscript.Run(t, withEnv(scriptParams("testdata/emem"), "E", data, "SERVICE", server.URL))
}
