package fact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/read/table"
	"github.com/docket/docket/record"
)

// Provider says whose word a fact is: its source's, whichever revision, or else
// its author's.
func Provider(r *record.Record) string {
	name := Summarize(r).Source
	if revision, ok := strings.CutPrefix(name, "git:"); ok {
		_, name, _ = strings.Cut(revision, ":")
	}
	if name == "" || name == source.Stream {
		return strings.TrimSuffix(fmt.Sprintf("on the word of %s as %s", r.Author, r.Agent), " as ")
	}
	return "from " + name
}

// PartRead returns a fact's selector without the key that holds its valid time, so
// that the cells of one series have one part.
func PartRead(r *record.Record) string {
	part, _ := withoutTime(r)
	return part
}

// withoutTime also reports whether there was such a key.
func withoutTime(r *record.Record) (part string, keyed bool) {
	part = Summarize(r).Select
	format, rest, _ := strings.Cut(part, ":")
	if format != table.CSV && format != table.JSONL {
		return part, false
	}
	address, err := table.ParseAddress(format, rest)
	i := slices.IndexFunc(address.Where, func(c table.Condition) bool { return c.Text != r.Subject && table.CanMean(c.Text, r.Time.UTC()) })
	if err != nil || i < 0 {
		return part, false
	}
	address.Where = slices.Delete(address.Where, i, i+1)
	return address.String(), true
}
