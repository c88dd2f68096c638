// Logits prints what the engine computes, for compare.py to set beside
// transformers. It reads one JSON request a line and answers each with one line.
package main

import (
	"context"
	"log"
	"os"

	json "github.com/go-json-experiment/json/v1"
	"github.com/docket/docket/bench/internal/measure"
	"github.com/docket/docket/internal/compute/infer"
	"github.com/docket/docket/internal/compute/infer/cis2"
)

type request struct {
	Text   string `json:"text"`
	Chat   bool   `json:"chat"`
	Tokens int    `json:"tokens"` // 0 only tokenizes
}

type answer struct {
	Prompt []uint32 `json:"prompt"`
	IDs    []uint32 `json:"ids"`
	Logits []byte   `json:"logits"` // little-endian binary32, token by token
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: logits MODEL_FOLDER")
	}
	model := measure.Must(infer.Load(os.DirFS(os.Args[1]), infer.Options{}))
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var r request
		measure.Check(in.Decode(&r))
		measure.Check(json.NewEncoder(os.Stdout).Encode(serve(model, r)))
	}
}

func serve(model *infer.Model, r request) answer {
	a := answer{Prompt: measure.Must(model.Tokenizer()).Encode([]uint32{}, r.Text)}
	if r.Chat {
		chat := measure.Must(model.Chat())
		a.Prompt = chat.Reply(chat.Message(chat.Message(nil, "system", model.DefaultSystem()), "user", r.Text))
	}
	if r.Tokens > 0 {
		keep := func(logits []float32, _ uint32) { a.Logits = cis2.AppendBits(a.Logits, logits...) }
		a.IDs = measure.Must(model.Generate(context.Background(), infer.Request{Prompt: a.Prompt, Limit: r.Tokens, Observe: keep}))
	}
	return a
}
