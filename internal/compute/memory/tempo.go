package memory

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// A Tempo says how fast a property changes, and so for how long a fact about it
// answers a question about now. It is one of emem's names, or a duration.
type Tempo string

// namedTempos holds the age at which emem's quality curve for each tempo first
// falls below one half. Its curve for "fast" rises again after 3.75 days; here
// a fact that has gone stale stays so.
var namedTempos = [...]struct {
	name Tempo
	life time.Duration
}{
	{"static", 0},
	{"slow", 365 * day / 2},                      // 1 - t/T
	{"medium", 2_157_982 * time.Second},          // exp(-(t/T)²), so T·√ln 2 with T = 30 days
	{"composite_16day", 1_150_923 * time.Second}, // likewise
	{"composite_8day", 575_462 * time.Second},    // likewise
	{"fast", 5 * day / 4},                        // ½ + ½cos(2πt/5 days)
	{"ultra_fast", 3 * time.Hour},                // 1 - t/6 hours
}

// Life returns how long a fact stays fresh, or 0 if it does for ever.
func (t Tempo) Life() (time.Duration, error) {
	var names []string
	for _, named := range namedTempos {
		if named.name == t {
			return named.life, nil
		}
		names = append(names, string(named.name))
	}
	life, err := time.ParseDuration(string(t))
	if count, inDays := strings.CutSuffix(string(t), "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		life = time.Duration(days) * day
	}
	if err != nil || life <= 0 {
		return 0, fmt.Errorf("%.40q is not a tempo: give a duration such as 90m or 7d, or one of %s", t, strings.Join(names, ", "))
	}
	return life, nil
}
