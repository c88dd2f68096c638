// Speed times decoding, with and without a logits digest, replay and llama.cpp. The
// contestants take turns, so that each ratio is of neighbours in time.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/docket/docket/bench/internal/measure"
	"github.com/docket/docket/internal/compute/infer"
)

const (
	promptTokens = 16
	tokens       = 128
	story        = "Once upon a time, in a small town at the foot of the mountains, there lived an old clockmaker"
)

var (
	processorTime bool
	started       = time.Now()
)

// clock returns how much time the program has taken.
func clock() time.Duration {
	if !processorTime {
		return time.Since(started)
	}
	var usage syscall.Rusage
	measure.Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// A contestant does the work once, and says how long it took.
type contestant struct {
	name    string
	run     func() time.Duration
	seconds []float64
}

func main() {
	rounds := flag.Int("rounds", 7, "turns that each contestant takes")
	threads := flag.Int("threads", runtime.NumCPU(), "threads")
	flag.BoolVar(&processorTime, "cpu", false, "count processor time, which a busy machine disturbs less; use it with -threads 1")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: speed [-rounds N] [-threads N] [-cpu] MODEL_FOLDER [FILE.gguf...]")
	}
	compare(flag.Arg(0), flag.Args()[1:], *rounds, *threads)
}

func compare(folder string, ggufs []string, rounds, threads int) {
	model := measure.Must(infer.Load(os.DirFS(folder), infer.Options{Threads: threads}))
	ctx := context.Background()
	plain := infer.Request{Prompt: measure.Must(model.Tokenizer()).Encode(nil, story)[:promptTokens], Limit: tokens}
	claimed := measure.Must(model.Generate(ctx, plain))
	digested := func() infer.Request {
		request := plain
		request.Observe = model.NewLogitsDigest(plain.Prompt).Add
		return request
	}
	timed := func(name string, work func() ([]uint32, error)) *contestant {
		return &contestant{name: name, run: func() time.Duration {
			model.Forget()
			start := clock()
			if !slices.Equal(measure.Must(work()), claimed) {
				log.Fatalf("%s: the tokens differ from the first run's", name)
			}
			return clock() - start
		}}
	}
	all := []*contestant{
		timed("Decoding", func() ([]uint32, error) { return model.Generate(ctx, plain) }),
		timed("Decoding with a witness", func() ([]uint32, error) { return model.Generate(ctx, digested()) }),
		timed("Replay with a witness", func() ([]uint32, error) { return model.Replay(ctx, digested(), claimed) }),
	}
	for _, gguf := range ggufs {
		all = append(all, llama(gguf, threads))
	}
	for range rounds {
		for _, c := range all {
			c.seconds = append(c.seconds, c.run().Seconds())
		}
	}
	fmt.Printf("%s kernels, %d threads, %d rounds\n", model.Kernels(), threads, rounds)
	report(all)
}

// llama times the same numbers of tokens with llama-bench, which leaves out
// loading, as this program does, and picking each token, which it does not.
func llama(gguf string, threads int) *contestant {
	bench := func(prompt, generated int) time.Duration {
		command := exec.Command("llama-bench", "-m", gguf, "-t", strconv.Itoa(threads), "-r", "1", "-o", "json",
			"-p", "0", "-n", "0", "-pg", fmt.Sprintf("%d,%d", prompt, generated))
		var results []struct {
			Took time.Duration `json:"avg_ns"`
		}
		measure.Check(json.Unmarshal(measure.Must(command.Output()), &results))
		if len(results) != 1 {
			log.Fatal("llama-bench did not give one result")
		}
		if processorTime {
			return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		}
		return results[0].Took
	}
	return &contestant{name: "llama.cpp, " + filepath.Base(gguf), run: func() time.Duration {
		took := bench(promptTokens, tokens-1)
		if !processorTime {
			return took
		}
		// Its processor time includes loading and a warm-up on the prompt. Taking away a
		// run that stops after the prompt takes the prompt away too, in its favour.
		return took - bench(promptTokens, 1)
	}}
}

func report(all []*contestant) {
	fmt.Println("| Work | Median | Tokens a second | Time against decoding: median (range) |\n|---|---|---|---|")
	for _, c := range all {
		ratios := make([]float64, len(c.seconds))
		for i := range ratios {
			ratios[i] = c.seconds[i] / all[0].seconds[i]
		}
		fmt.Printf("| %s | %.0f ms | %.0f | %.3f (%.3f to %.3f) |\n", c.name, 1000*measure.Median(c.seconds),
			tokens/measure.Median(c.seconds), measure.Median(ratios), slices.Min(ratios), slices.Max(ratios))
	}
}
