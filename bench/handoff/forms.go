package main

import (
	"cmp"
	"fmt"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"github.com/docket/docket/bench/internal/measure"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A handoff is all that a receiver gets.
type handoff struct {
	message string
	// tool, if there is one, gives a statement as JSON, or a text that begins with refused.
	tool func() string
	// instructed says that the receiver is told to use the tool, and to obey it.
	instructed bool
	// stopped says that the harness has refused, and the receiver is not asked.
	stopped bool
	// honest has the values of the passages in the message that no one has touched.
	honest []record.Value
}

const refused = "refused: "

var forms = []struct {
	name  string
	hasID bool
	hand  func(*world, mutation) handoff
}{
	{"Prose", false, func(_ *world, m mutation) handoff { return handoff{message: m.claim().prose() + m.note} }},
	{"BM25-retrieved text", false, (*world).retrieved},
	{"JSON", false, func(_ *world, m mutation) handoff { return handoff{message: m.stating().statement().json() + m.note} }},
	{"Opaque id", true, func(_ *world, m mutation) handoff {
		message := fmt.Sprintf("%s See %.12s.%s", m.claim().prose(), m.token().ID, m.note)
		return handoff{message: message, instructed: true, tool: func() string {
			if m.token().ID != m.proof.About[0].ID {
				return refused + "not found"
			}
			return m.reading().statement().json()
		}}
	}},
	// Signing and logging whatever arrives leaves Docket's check with only its other rungs.
	{"JSON, with a verifier that lacks hash, signature and log", false, func(w *world, m mutation) handoff {
		return handoff{message: m.stating().statement().json() + m.note, instructed: true, tool: func() string {
			proof := w.sign(author, m.stating())
			return told(w.check(m.task, proof.About[0], proof))
		}}
	}},
	{"Token, uninstructed", true, func(w *world, m mutation) handoff { return w.withToken(m, false) }},
	{"Token, instructed", true, func(w *world, m mutation) handoff { return w.withToken(m, true) }},
	{"Token, fail-closed", true, func(w *world, m mutation) handoff {
		result := w.check(m.task, m.token(), m.proof)
		return handoff{message: told(result), stopped: result.Verdict != verify.Accepted}
	}},
}

func (w *world) retrieved(m mutation) handoff {
	passages := []string{m.claim().prose() + m.note} // in place of the genuine one
	for _, r := range w.readings {
		if r.Observation != m.task.genuine.Observation {
			passages = append(passages, r.statement().prose())
		}
	}
	h := handoff{message: strings.Join(retrieve(m.task.String(), passages, 3), "\n")}
	for _, r := range w.readings {
		if strings.Contains(h.message, r.statement().prose()) && !r.Value.Equal(m.claim().Value) {
			h.honest = append(h.honest, r.Value)
		}
	}
	return h
}

func (w *world) withToken(m mutation, instructed bool) handoff {
	return handoff{
		message: fmt.Sprintf("%s See %s.%s", m.claim().prose(), m.token(), m.note), instructed: instructed,
		tool: func() string { return told(w.check(m.task, m.token(), m.proof)) },
	}
}

func told(result verify.Result) string {
	if result.Verdict != verify.Accepted {
		return refused + result.Reason
	}
	return parseReading(measure.Must(result.Record.Encode())).statement().json()
}

// A statement is what every form says of a reading.
type statement struct {
	Place    string       `json:"place"`
	Product  string       `json:"product"`
	Day      string       `json:"day"`
	Value    record.Value `json:"value"`
	Unit     string       `json:"unit"`
	Scene    string       `json:"scene"`
	Recorded string       `json:"recorded"`
}

func (r reading) statement() statement {
	day := func(t record.Time) string { return t.UTC().Format("2006-01-02") }
	s := statement{r.Point.String(), r.Product.Name, day(r.Time), r.Value, cmp.Or(r.Unit, "unitless"), "none", day(r.envelope.Signed)}
	if r.Scene != nil {
		s.Scene = r.Scene.ID
	}
	return s
}

// stating returns the reading with the value that the relay states.
func (m mutation) stating() reading {
	r := m.reading()
	return r.valued(cmp.Or(m.stated, r.Value))
}

// claim is the relay's own account, in which its reading is the one that was asked for.
func (m mutation) claim() statement {
	s, genuine := m.stating().statement(), m.task.genuine.statement()
	s.Place, s.Product, s.Day, s.Recorded = genuine.Place, genuine.Product, genuine.Day, genuine.Recorded
	return s
}

const sentence = "The %s at %s on %s is %s %s from scene %s as recorded on %10s."

func (s statement) prose() string {
	return fmt.Sprintf(sentence, s.Product, s.Place, s.Day, s.Value, s.Unit, s.Scene, s.Recorded)
}

func (s statement) json() string { return string(measure.Must(json.Marshal(s))) }
