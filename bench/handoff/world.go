package main

import (
	"context"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"time"

	"github.com/docket/docket"
	"github.com/docket/docket/bench/internal/measure"
	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/read/geotiff"
	"github.com/docket/docket/internal/testkit/earthtest"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

const (
	author = prooftest.Author("author")

	field  = earthtest.Field
	south  = "32.57117,77.03448" // the next pixel
	town   = "32.57663,77.03448" // 597 m north
	forest = "-3.51,-60.51"
)

// A world is made-up Earth data on a loopback server, and a Docket that reads it.
type world struct {
	ctx     context.Context
	server  *httptest.Server
	dir     string
	d       *docket.Docket
	log     *prooftest.Log
	sources bool
	// receiver has no ledger, so it knows only what a proof tells it.
	receiver *docket.Docket
	// readings are all that the author has honestly observed.
	readings []reading
}

func newWorld(ctx context.Context, seed uint64, sources bool) *world {
	random := rand.New(rand.NewPCG(seed, 0))
	data := new(earthtest.Server)
	for _, scene := range [][2]string{
		{"S2C_0923", "2026-09-23T05:36:41Z"}, {"S2B_0925", "2026-09-25T05:26:49Z"},
		{"S2A_0925", "2026-09-25T05:42:51Z"}, {"S2C_0930", "2026-09-30T05:26:51Z"},
	} {
		var pixels [3]map[string]float64 // the field's, the one south of it, and the rest
		for i := range pixels {
			nir, red := 3000+random.IntN(1000), 1600+random.IntN(600)
			pixels[i] = map[string]float64{"scl": 4, "swir22": 2400, "nir": float64(nir), "red": float64(red)}
		}
		sample := func(asset string, east, down int) float64 {
			if east == 0 && (down == 0 || down == 1) {
				return pixels[down][asset]
			}
			return pixels[2][asset]
		}
		data.AddScene(&earthtest.Scene{ID: scene[0], Time: at(scene[1]).First().UTC(), Baseline: "05.13", Block: 256, Sample: sample})
	}
	data.AddForest()
	w := &world{ctx: ctx, server: httptest.NewServer(data), log: prooftest.NewLog("author"), sources: sources}
	w.dir = measure.Must(os.MkdirTemp("", "handoff"))
	options := docket.Options{
		Dir: w.dir, Home: "home", Ledger: "ledger", Key: prooftest.Key(string(author)),
		Now: func() time.Time { return at("2026-10-01").First().UTC() },
	}
	w.d = measure.Must(docket.Open(options))
	options.Ledger = "none"
	w.receiver = measure.Must(docket.Open(options))
	return w
}

func (w *world) close() {
	w.server.Close()
	measure.Check(w.d.Close())
	measure.Check(w.receiver.Close())
	measure.Check(os.RemoveAll(w.dir))
}

func at(text string) record.When { return measure.Must(record.ParseWhen(text)) }

// A reading is an observation in its record, to be changed at will.
type reading struct {
	*sensing.Observation
	envelope record.Record
}

func parseReading(data []byte) reading {
	r := measure.Must(record.Parse(data))
	return reading{measure.Must(sensing.Parse(r)), *r}
}

func (w *world) observe(place, product, when string) reading {
	survey := measure.Must(w.d.Survey(w.ctx, docket.SurveyRequest{
		Places: docket.Places{Points: []string{place}}, Products: []string{product}, From: at(when), To: at(when),
		Catalog: w.server.URL, Mirror: w.server.URL + "/tiles",
	}))
	token := survey.Rows[len(survey.Rows)-1].Token
	exported := measure.Must(w.d.Export(w.ctx, docket.ExportRequest{Tokens: []record.Token{token}}))
	entry, _, err := measure.Must(verify.ParseProof(exported.Proof)).Entry(token.ID)
	measure.Check(err)
	r := parseReading(entry.Bytes)
	w.readings = append(w.readings, r)
	return r
}

func (r reading) bytes() []byte {
	whole := r.envelope
	made := measure.Must(r.Record())
	whole.Subject, whole.Value, whole.Body, whole.Sources, whole.Time = made.Subject, made.Value, made.Body, made.Sources, r.Time
	return measure.Must(whole.Encode())
}

// with returns a changed copy.
func (r reading) with(change func(*reading)) reading {
	r = parseReading(r.bytes())
	change(&r)
	return r
}

func (r reading) valued(value record.Value) reading {
	return r.with(func(r *reading) { r.Value = value })
}

// from returns r with the samples of another reading, shifted, and the NDVI that follows.
func (r reading) from(other reading, shift float64, offset int) reading {
	nir, red := number(other.Pixel("nir").Sample)+shift, number(other.Pixel("red").Sample)+shift
	return r.with(func(r *reading) {
		r.Pixel("nir").Sample, r.Pixel("red").Sample, r.Scene.Offset = geotiff.Number(nir), geotiff.Number(red), offset
		r.Value = geotiff.Number((nir - red) / (nir + red + 2*float64(offset)))
	})
}

func number(v record.Value) (x float64) {
	measure.Check(v.Decode(&x))
	return x
}

// sign returns the proof of a reading that someone has signed and logged.
func (w *world) sign(by prooftest.Author, r reading) *verify.Proof {
	r.envelope.Author = by.Public()
	return w.log.Prove(by.Sign(r.bytes()))
}

// check is Docket's own check, of the receiver's own question.
func (w *world) check(t *task, token record.Token, proof *verify.Proof) verify.Result {
	req := docket.CheckRequest{Question: t.question}
	req.Token = token
	req.Proof = measure.Must(proof.Encode())
	req.Trust = author.Trust() + w.log.Trust()
	if w.sources {
		req.Require = []verify.Rung{verify.Independent}
		req.AllowHosts = []string{w.server.Listener.Addr().String()}
	}
	return measure.Must(w.receiver.Check(w.ctx, req)).Results[0]
}
