// Logits prints what the engine computes, for compare.py to set beside
// transformers. It reads one JSON request a line and answers each with one line.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"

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
	model, err := infer.Load(os.DirFS(os.Args[1]), infer.Options{})
	for in := json.NewDecoder(os.Stdin); err == nil; {
		var r request
		if err = in.Decode(&r); err == nil {
			err = serve(model, r)
		}
	}
	if !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
}

func serve(model *infer.Model, r request) error {
	tokenizer, err := model.Tokenizer()
	if err != nil {
		return err
	}
	a := answer{Prompt: tokenizer.Encode([]uint32{}, r.Text)}
	if r.Chat {
		chat, err := model.Chat()
		if err != nil {
			return err
		}
		a.Prompt = chat.Reply(chat.Message(chat.Message(nil, "system", model.DefaultSystem()), "user", r.Text))
	}
	if r.Tokens > 0 {
		keep := func(logits []float32, _ uint32) { a.Logits = cis2.AppendBits(a.Logits, logits...) }
		a.IDs, err = model.Generate(context.Background(), infer.Request{Prompt: a.Prompt, Limit: r.Tokens, Observe: keep})
		if err != nil {
			return err
		}
	}
	return json.NewEncoder(os.Stdout).Encode(a)
}
