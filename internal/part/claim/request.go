package claim

import (
	"errors"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

func intervalOf(v api.Validity) (merge.Interval, error) {
	i := merge.Between(v.ValidFrom, v.ValidUntil)
	if i.Empty() {
		return i, fmt.Errorf("the validity from %s until %s holds no time: its end is excluded, and a day means its start", i.From, i.Until)
	}
	return i, nil
}

// normalValue returns a request's value, which may be absent, in normal form.
func normalValue(what string, v record.Value) (record.Value, error) {
	if v == "" {
		return "", nil
	}
	normal, err := record.ParseValue([]byte(v))
	if err != nil {
		return "", fmt.Errorf("the %s: %w", what, err)
	}
	return normal, nil
}

func normalContext(given map[string]record.Value) (normal merge.Context, err error) {
	if len(given) == 0 {
		return nil, nil
	}
	normal = merge.Context{}
	for name, value := range given {
		if name == "" || value == "" {
			return nil, errors.New("each entry of a context needs a name and a value")
		}
		if normal[name], err = normalValue(fmt.Sprintf("context %.60q", name), value); err != nil {
			return nil, err
		}
	}
	return normal, nil
}

// claimRefs returns the distinct records that tokens name.
func claimRefs(tokens []record.Token) (refs []merge.Ref) {
	seen := map[record.ID]bool{}
	for _, token := range tokens {
		if !seen[token.ID] {
			seen[token.ID] = true
			refs = append(refs, merge.RefOf(token.ID))
		}
	}
	return refs
}
