package fact

import (
	"maps"
	"path"

	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/internal/read/selector"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/verify"
)

// Spell returns q with its source and selector spelled as records spell them.
func Spell(q verify.Question) verify.Question {
	q.Fields = maps.Clone(q.Fields)
	if name, ok := q.Fields["source"]; ok {
		q.Fields["source"] = sourceName(name)
	}
	if s, err := selector.Parse(q.Fields["select"]); err == nil && q.Fields["select"] != "" {
		q.Fields["select"] = s.String()
	}
	if digest, err := memory.ModelDigest(q.Fields["checkpoint"]); err == nil && digest != "" {
		q.Fields["checkpoint"] = digest
	}
	return q
}

func sourceName(name string) string {
	if clean := path.Clean(name); source.Local(name) && source.Local(clean) {
		return clean
	}
	return name
}
