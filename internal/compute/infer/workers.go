package infer

import (
	"runtime"
	"sync/atomic"
	"time"
)

// idleTimeout is how long a helper waits for the next job before it ends.
const idleTimeout = 500 * time.Microsecond

// workers shares the tasks of a job between the caller and helper goroutines.
//
// Generating one token takes some 150 jobs, each shorter than it takes to wake a thread, so
// helpers poll. They end by themselves when idle, and the caller never waits for
// a task that no one has begun, so a busy machine only means fewer helpers.
type workers struct {
	size    int
	helpers atomic.Int32
	current atomic.Pointer[job]
}

type job struct {
	do          func(task int)
	tasks       int64
	begun, done atomic.Int64
}

// each calls do for 0 to tasks-1, in any order, and returns when all are done.
func (w *workers) each(tasks int, do func(task int)) {
	j := &job{do: do, tasks: int64(tasks)}
	if tasks > 1 {
		w.current.Store(j)
		for int(w.helpers.Load()) < min(w.size, tasks)-1 {
			w.helpers.Add(1)
			go w.help()
		}
	}
	j.work()
	for !poll(func() bool { return j.done.Load() == j.tasks }) {
		runtime.Gosched()
	}
}

func (w *workers) help() {
	defer w.helpers.Add(-1)
	var last *job
	for idleSince := time.Now(); time.Since(idleSince) < idleTimeout; {
		if !poll(func() bool { return w.current.Load() != last }) {
			runtime.Gosched()
			continue
		}
		last = w.current.Load()
		last.work()
		idleSince = time.Now()
	}
}

func (j *job) work() {
	for task := j.begun.Add(1) - 1; task < j.tasks; task = j.begun.Add(1) - 1 {
		j.do(int(task))
		j.done.Add(1)
	}
}

// poll reports whether ready came true within a few microseconds.
func poll(ready func() bool) bool {
	for range 10_000 {
		if ready() {
			return true
		}
	}
	return false
}
