package httpapi

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Limits bound what callers can cost.
type Limits struct {
	MaxBody int64
	// Rate is in requests a second, for each token or address. 0 is no limit.
	Rate int
	// InFlight is how many requests are served at once, in all.
	InFlight int
	Timeout  time.Duration
}

// DefaultLimits admit a source of 64 MiB in any form.
func DefaultLimits() Limits {
	return Limits{MaxBody: 96 << 20, Rate: 500, InFlight: 256, Timeout: time.Minute}
}

// A gate turns requests away at once, and queues none.
type gate struct {
	rate   int
	places chan struct{}

	mu      sync.Mutex
	callers map[string]*rate.Limiter
}

// maxCallers bounds the gate's memory. At that many it forgets them all.
const maxCallers = 1 << 16

func newGate(l Limits) *gate {
	return &gate{rate: l.Rate, places: make(chan struct{}, l.InFlight), callers: map[string]*rate.Limiter{}}
}

func (g *gate) enter(who string) (leave func(), err error) {
	if g.rate > 0 && !g.limiter(who).Allow() {
		return nil, refusal{http.StatusTooManyRequests, fmt.Sprintf("over the limit of %d requests a second", g.rate)}
	}
	select {
	case g.places <- struct{}{}:
		return func() { <-g.places }, nil
	default:
		return nil, refusal{http.StatusTooManyRequests, fmt.Sprintf("the server is at its limit of %d requests at once", cap(g.places))}
	}
}

func (g *gate) limiter(who string) *rate.Limiter {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.callers[who] == nil {
		if len(g.callers) >= maxCallers {
			clear(g.callers)
		}
		g.callers[who] = rate.NewLimiter(rate.Limit(g.rate), 2*g.rate)
	}
	return g.callers[who]
}
