// Command redaction measures the secrets that Docket misses, and what it takes out of real transcripts.
//
//	go run ./redaction [-v] [GIT-DIR]...
//
// Misses are counted on the forms that the tests hold, and on those of held-out.txt. Each GIT-DIR is a
// repository with transcripts on the branch entire/checkpoints/v1. With -v, every miss and every
// redaction is listed, so that a reader can judge it.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/docket/docket/bench/internal/measure"
	"github.com/docket/docket/internal/base/redact"
	"github.com/docket/docket/internal/testkit/fake"
)

var verbose = flag.Bool("v", false, "list every miss and every redaction")

func main() {
	flag.Parse()
	misses("../internal/base/redact/testdata/secrets.txt")
	misses("redaction/held-out.txt")
	for _, repository := range flag.Args() {
		redactions(repository)
	}
}

// misses counts a form as missed if any of the secrets that are put into it survives.
func misses(file string) {
	forms := fake.Forms(string(measure.Must(os.ReadFile(file))))
	missed := 0
	for _, form := range forms {
		for text, secret := range fake.Fill(form) {
			if fake.Survives(secret, new(redact.Redactor).Text(text)) {
				missed++
				if *verbose {
					fmt.Printf("  missed %q\n", text)
				}
				break
			}
		}
	}
	fmt.Printf("%s: %d of %d forms missed\n", file, missed, len(forms))
}

// A tally counts each distinct string once, since a transcript is saved again at every commit.
type tally struct {
	seen                    map[[sha256.Size]byte]bool
	strings, changed, bytes int
	transcripts, absent     int
}

func redactions(repository string) {
	git := func(args ...string) ([]byte, error) {
		return exec.Command("git", append([]string{"--git-dir", repository}, args...)...).Output()
	}
	t := &tally{seen: map[[sha256.Size]byte]bool{}}
	for entry := range strings.Lines(string(measure.Must(git("ls-tree", "-r", "entire/checkpoints/v1")))) {
		blob := strings.Fields(entry)[2]
		if !strings.HasSuffix(entry, "/full.jsonl\n") || !t.isNew([]byte(blob)) {
			continue
		}
		transcript, err := git("cat-file", "blob", blob)
		if err != nil {
			t.absent++
		} else {
			t.transcripts++
		}
		for line := range bytes.Lines(transcript) {
			var value any
			if t.isNew(line) && json.Unmarshal(line, &value) == nil {
				t.add("", value)
			}
		}
	}
	fmt.Printf("%s: %d of %d distinct strings changed, in %.0f MB of %d transcripts (the clone lacks %d more)\n",
		repository, t.changed, t.strings, float64(t.bytes)/1e6, t.transcripts, t.absent)
}

func (t *tally) isNew(data []byte) bool {
	sum := sha256.Sum256(data)
	seen := t.seen[sum]
	t.seen[sum] = true
	return !seen
}

func (t *tally) add(name string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			t.add(name, member)
		}
	case []any:
		for _, element := range value {
			t.add("", element)
		}
	case string:
		if !t.isNew([]byte(name + ":" + value)) {
			return
		}
		var redactor redact.Redactor
		clean := redactor.Field(name, value)
		t.strings++
		t.bytes += len(value)
		if clean != value {
			t.changed++
			list(name, value, clean, redactor.Found())
		}
	}
}

// list prints the first place where a string was changed.
func list(name, value, clean string, rules []string) {
	if !*verbose {
		return
	}
	at := 0
	for at < min(len(value), len(clean)) && value[at] == clean[at] {
		at++
	}
	fmt.Printf("  %v %s: %q ▶ %q\n", rules, name, value[max(at-40, 0):at], value[at:min(at+40, len(value))])
}
