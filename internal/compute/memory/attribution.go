package memory

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/docket/docket/record"
)

// Circumstances are all that a record says about how its value came to be. Each
// is text that is equal in two records exactly if that circumstance is.
type Circumstances struct {
	When  string // its valid time
	Bytes string // what it was read from, if it has no time but that of reading

	Provider string // the instrument, product, file or person
	Encoder  string // what turned the provider's numbers into the value

	Place string // its subject
	Part  string // where in the provider's data

	// These are for rasters.
	Grid, Pixel    string
	Scene, Samples string
	Class          string // the pixel's scene class
}

// Combine returns the circumstances of a value that is computed from others. A
// change in any input's is a change in its own.
func Combine(inputs []Circumstances) Circumstances {
	all := func(field func(Circumstances) string) string {
		texts := make([]string, len(inputs))
		for i, c := range inputs {
			texts[i] = field(c)
		}
		slices.Sort(texts)
		return strings.Trim(strings.Join(slices.Compact(texts), "; "), "; ")
	}
	combined := Circumstances{
		When:     all(func(c Circumstances) string { return c.When }),
		Provider: all(func(c Circumstances) string { return c.Provider }),
		Encoder:  all(func(c Circumstances) string { return c.Encoder }),
		Place:    all(func(c Circumstances) string { return c.Place }),
		Part:     all(func(c Circumstances) string { return strings.TrimSpace(c.Part + " " + c.Grid + " " + c.Pixel) }),
	}
	if slices.ContainsFunc(inputs, func(c Circumstances) bool { return c.Bytes != "" }) {
		combined.Bytes = all(func(c Circumstances) string {
			if c.Bytes == "" {
				return c.When
			}
			return c.Bytes
		})
	}
	return combined
}

// A Visit is one record's value and circumstances.
type Visit struct {
	Circumstances
	Value, Sigma record.Value
}

// The terms that a difference is split into.
const (
	Environment = "environment"
	Sensor      = "sensor"
	Location    = "location"
	Encoder     = "encoder"
	Residual    = "residual"
)

// How much of a difference a term accounts for.
const (
	None    = "none"
	All     = "all"
	Unknown = "unknown"
)

// A Term is one possible cause of a difference, and its share of it.
type Term struct {
	Name     string
	Share    string
	Amount   record.Value // if the share is known, and the values are numbers
	Evidence []string

	differs bool
}

// Attribute says what can account for the difference between two visits. It gives
// a number only where the records leave no choice: a term whose circumstances
// are the same has none of it, and if just one differs, that has it all. The
// environment is the exception, since two visits cannot tell it from noise.
func Attribute(a, b Visit) (terms []Term, summary string) {
	terms = []Term{environment(a, b), sensor(a, b), location(a, b), encoder(a, b), residual(a, b)}
	encoding, rest := &terms[3], &terms[4]
	var causes []string
	for _, t := range terms {
		if t.differs {
			causes = append(causes, t.Name)
		}
	}
	if slices.Equal(causes, []string{Sensor, Encoder}) {
		causes = causes[:1]
		encoding.differs = false
		encoding.Evidence = append(encoding.Evidence, "counted with the provider, whose numbers it is for")
	}
	exact := len(causes) == 0 || len(causes) == 1 && causes[0] != Environment
	rest.differs = !exact || len(causes) == 0

	delta := Difference(a.Value, b.Value)
	for i := range terms {
		switch t := &terms[i]; {
		case t.differs && !exact:
			t.Share = Unknown
		case t.differs && !a.Value.Equal(b.Value):
			t.Share, t.Amount = All, delta
		case delta != "":
			t.Share, t.Amount = None, "0"
		default:
			t.Share = None
		}
	}
	return terms, summarize(causes, a.Value.Equal(b.Value))
}

func summarize(causes []string, equal bool) string {
	switch {
	case equal:
		return "The values are the same."
	case len(causes) == 0:
		return "Nothing else differs: one of the two is a correction or a misreading, not a change in the world."
	case len(causes) > 1 && slices.Contains(causes, Sensor):
		return "The provider differs, and so does more: the split is unknown, and this does not show a change in the world."
	case len(causes) > 1:
		return "Several circumstances differ (" + strings.Join(causes, ", ") + "): " +
			"the split is unknown, and this does not show a change in the world."
	}
	return map[string]string{
		Environment: "Only the time differs: this is a change in the world, or noise.",
		Sensor:      "Only the provider differs: this is not a change in the world.",
		Location:    "Only the place that was read differs: this is not a change in the world.",
		Encoder:     "Only the encoding differs: this is not a change in the world.",
	}[causes[0]]
}

// compare adds one circumstance to a term's evidence, and reports whether it differs.
func (t *Term) compare(what, a, b string) bool {
	if a != b {
		t.Evidence = append(t.Evidence, fmt.Sprintf("%s: %s, then %s", what, shown(a), shown(b)))
	} else if a != "" {
		t.Evidence = append(t.Evidence, fmt.Sprintf("same %s: %s", what, shown(a)))
	}
	return a != b
}

func shown(text string) string {
	if text == "" {
		return "none"
	}
	return fmt.Sprintf("%.300s", text)
}

func environment(a, b Visit) Term {
	t := Term{Name: Environment}
	if a.Bytes != "" && a.Bytes == b.Bytes {
		t.Evidence = []string{"both were read from the same bytes"}
		return t
	}
	t.differs = t.compare("time", a.When, b.When)
	return t
}

func sensor(a, b Visit) Term {
	t := Term{Name: Sensor}
	t.differs = t.compare("provider", a.Provider, b.Provider)
	// Two scenes of one instant are two processings of one overpass.
	t.differs = t.compare("scene", a.Scene, b.Scene) && a.When == b.When || t.differs
	return t
}

func location(a, b Visit) Term {
	t := Term{Name: Location}
	t.differs = t.compare("subject", a.Place, b.Place)
	if a.Provider != b.Provider {
		return t // each lays out its data in its own way
	}
	t.differs = t.compare("part", a.Part, b.Part) || t.differs
	otherPixel := t.compare("pixel", a.Pixel, b.Pixel)
	switch sameScene := a.Scene != "" && a.Scene == b.Scene; {
	case a.Grid != b.Grid:
		t.differs = t.compare("grid", a.Grid, b.Grid)
	case sameScene && a.Samples != b.Samples:
		t.differs = true
		t.Evidence = append(t.Evidence, "the samples differ within one scene, so they are of two pixels")
	case sameScene:
		t.differs = false
		t.Evidence = append(t.Evidence, "the samples are the same")
	case a.Pixel != "":
		t.differs = otherPixel // two places can share one
	}
	return t
}

func encoder(a, b Visit) Term {
	t := Term{Name: Encoder}
	t.differs = t.compare("encoding", a.Encoder, b.Encoder)
	return t
}

func residual(a, b Visit) Term {
	t := Term{Name: Residual}
	t.compare("scene class", a.Class, b.Class)
	sigmaA, sigmaB, delta := Decimal(a.Sigma), Decimal(b.Sigma), Decimal(Difference(a.Value, b.Value))
	if sigmaA != nil && sigmaB != nil && delta != nil {
		x, _ := sigmaA.Float64()
		y, _ := sigmaB.Float64()
		d, _ := delta.Float64()
		if combined := math.Hypot(x, y); combined > 0 {
			t.Evidence = append(t.Evidence, fmt.Sprintf("the difference is %.3g times the two sigmas combined", math.Abs(d)/combined))
		}
	}
	return t
}
