package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/docket/docket/internal/base/plain"
)

// A progress is one line on a terminal, which appears once work takes a while.
type progress struct {
	mu    sync.Mutex
	to    io.Writer // nil unless it is a terminal
	next  time.Time
	shown bool
}

const progressInterval = 200 * time.Millisecond

func newProgress(stderr io.Writer) *progress {
	if file, ok := stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return new(progress)
	}
	return &progress{to: stderr, next: time.Now().Add(progressInterval)}
}

func (p *progress) show(work string, done, total int64) {
	if done >= total && total > 0 {
		p.clear()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.to == nil || time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(progressInterval)
	p.shown = true
	line := plain.Sprintf("%s: %d", work, done)
	if total > 0 {
		line += fmt.Sprintf(" of %d (%d%%)", total, 100*done/total)
	}
	fmt.Fprint(p.to, "\x1b[K"+line+"\r")
}

func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		p.shown = false
		fmt.Fprint(p.to, "\x1b[K")
	}
}
