package verify

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify/device"
)

// enrol reads the words that follow a device's key, and returns those of its name.
func (p *trustParser) enrol(key record.Key, words []string) (name []string, err error) {
	pins := device.Pins{}
	for _, word := range words {
		artifact, hash, isPin := strings.Cut(word, "=")
		digits, prefixed := strings.CutPrefix(hash, "sha256:")
		switch sum, _ := hex.DecodeString(digits); {
		case !isPin:
			name = append(name, word)
		case artifact == "" || pins[artifact] != "" || !prefixed || len(sum) != 32 || hex.EncodeToString(sum) != digits:
			return nil, fmt.Errorf("%.100q must pin an artifact once, as NAME=sha256:HEX in lower case", word)
		default:
			pins[artifact] = hash
		}
	}
	p.devices[key] = append(slices.Clip(p.devices[key]), pins)
	return name, nil
}

// Admits returns why a record does not count because its author is enrolled as a
// device, or nil. find returns the records of the run that a fact rests on.
// [Check] applies the same rule; this is for a store to apply at its door.
func (t *Trust) Admits(r *record.Record, find func(record.ID) (*record.Record, error)) error {
	if t.devices[r.Author] == nil {
		return nil
	}
	return device.Admit(r, t.devices[r.Author], find)
}

func (c *Case) byDevice() bool { return c.verification.Trust.devices[c.Record.Author] != nil }

// emitted runs the recompute rung of a device's fact, whose inputs stand.
func (c *Case) emitted() Finding {
	err := c.verification.Trust.Admits(c.Record, func(id record.ID) (*record.Record, error) {
		if examined := c.verification.cases[id]; examined != nil && examined.Record != nil {
			return examined.Record, nil
		}
		return nil, ErrNotFound
	})
	if err != nil {
		return Failed("%v", err)
	}
	found := Passed("its device put out this subject, property, time and value in %s, which pins the code and the model",
		c.Inputs[0].Token())
	found.Attested = true
	return found
}
