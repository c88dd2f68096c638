package emem

import (
	"errors"
	"fmt"

	"github.com/docket/docket/verify"
)

// A getter returns the body of the service's answer to a GET of a path, or
// [verify.ErrNotFound]. Nothing that it returns is believed.
type getter func(path, accept string) ([]byte, error)

// maxFetched bounds the records that one token can cause to be fetched.
const maxFetched = 1024

// Fetch asks an emem service for what the set lacks about a token: the
// record, its log entry and that entry's proof, and the same for members and
// parents. What the service does not have is left for the check to report.
func (d *fileSet) Fetch(token Token, get getter) error {
	var queue []digest
	if cid, err := parseCID(token.ID); err == nil && token.Kind == factToken {
		queue = append(queue, cid)
	}
	if b := d.bundles[token.ID]; b != nil {
		for _, cited := range b.Citations {
			if cid, err := parseCID(cited.CID); err == nil {
				queue = append(queue, cid)
			}
		}
	}
	for seen := map[digest]bool{}; len(queue) > 0; queue = queue[1:] {
		cid := queue[0]
		if seen[cid] {
			continue
		}
		seen[cid] = true
		if len(seen) > maxFetched {
			return fmt.Errorf("%s rests on more than %d records", token, maxFetched)
		}
		if err := d.fetch(cid, get); err != nil && !errors.Is(err, verify.ErrNotFound) {
			return err
		}
		if r := d.records[cid]; r != nil {
			queue = append(queue, r.Parents...)
		}
	}
	return nil
}

func (d *fileSet) fetch(cid digest, get getter) error {
	add := func(path, accept string) error {
		data, err := get(path, accept)
		if err == nil {
			_, err = d.Add(data)
		}
		return err
	}
	if d.records[cid] == nil {
		if err := add("/v1/facts/"+cid.String(), "application/cbor"); err != nil {
			return err
		}
		if d.records[cid] == nil {
			d.misnamed[cid.String()] = true
			return nil
		}
	}
	for _, a := range d.attestations[cid] {
		if len(d.inclusions[a.entry]) > 0 {
			return nil
		}
	}
	if err := add("/v1/log/inclusion?fact_cid="+cid.String(), "application/json"); err != nil {
		return err
	}
	entries := d.files[len(d.files)-1].entries
	if len(entries) == 0 {
		return errors.New("the service's answer is not an inclusion proof")
	}
	proofs := d.inclusions[entries[0]]
	index := proofs[len(proofs)-1].Index
	return add(fmt.Sprintf("/v1/log/entries?start=%d&end=%d", index, index+1), "application/json")
}
