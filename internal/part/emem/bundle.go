package emem

import "fmt"

// A memoryBundle is a set of citations, named by their hash with its purpose.
type memoryBundle struct {
	Token     string     `json:"bundle_token"`
	Purpose   string     `json:"purpose"`
	Citations []citation `json:"citations"`
}

type citation struct {
	Cell string `json:"cell"`
	Band string `json:"band"`
	Slot uint64 `json:"resolved_tslot"`
	CID  string `json:"fact_cid"` // empty if nothing was found
}

func (b *memoryBundle) id() string {
	text := []byte("emem.memory_bundle.v1|" + b.Purpose + "\n")
	for _, c := range b.Citations {
		text = fmt.Appendf(text, "%s|%s|%d|%s\n", c.Cell, c.Band, c.Slot, c.CID)
	}
	return hash(text).short()
}

// A state is a checkpoint of what an agent had worked out. Nobody signs it.
type state struct {
	Links []struct {
		As  string `cbor:"as"`
		CID string `cbor:"cid"`
	} `cbor:"derived_from"`
}

// parseState returns a state and its cid.
func parseState(text []byte) (*state, digest, error) {
	tree, err := parseTree(text)
	if err != nil {
		return nil, digest{}, err
	}
	o := pick(tree, "schema", "kind", "derived_from", "fn_key", "payload", "class", "does_not_cover", "responder_pubkey_b32")
	o.update("derived_from", each(func(link any) any { return pick(link, "as", "cid") }))
	o.update("payload", sorted)
	s, data := new(state), encode(o)
	return s, hash(data), decode(data, s)
}
