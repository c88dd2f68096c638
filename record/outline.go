package record

import (
	"crypto/ed25519"
	"errors"
	"slices"
)

// An outline stands in for a record whose content its author keeps private. It is
// that record without the content and without the salt, signed with the record's id:
//
//	0x00 ‖ signature (64) ‖ the bytes of a record
//
// The signature covers "docket outline\n", the id and those bytes. So nobody but the
// author can withhold a record, or say what it is about. No record begins with 0x00.
const (
	outlineMark   = 0
	outlineDomain = "docket outline\n"
	outlineHeader = 1 + ed25519.SignatureSize
)

// SignOutline returns the outline of the record with an id. shown is that record
// without its private content.
func SignOutline(key ed25519.PrivateKey, id ID, shown Record) ([]byte, error) {
	shown.Salt = [16]byte{} // with it, a guess at the content could be tried against the id
	data, err := shown.Encode()
	if err != nil {
		return nil, err
	}
	signature := ed25519.Sign(key, slices.Concat([]byte(outlineDomain), id[:], data))
	return slices.Concat([]byte{outlineMark}, signature, data), nil
}

// IsOutline reports whether data has the form of an outline, and not of a record.
func IsOutline(data []byte) bool { return len(data) > outlineHeader && data[0] == outlineMark }

// ParseOutline returns what an outline shows, without verifying it.
func ParseOutline(data []byte) (*Record, error) {
	if !IsOutline(data) {
		return nil, errors.New("malformed outline")
	}
	return Parse(data[outlineHeader:])
}

// OpenOutline is [ParseOutline] for an outline that the author whom it names has signed
// for the id. Whether that author signed the record itself is the caller's question.
func OpenOutline(id ID, data []byte) (*Record, error) {
	shown, err := ParseOutline(data)
	if err != nil {
		return nil, err
	}
	signed := slices.Concat([]byte(outlineDomain), id[:], data[outlineHeader:])
	if !ed25519.Verify(shown.Author[:], signed, data[1:outlineHeader]) {
		return nil, errors.New("the outline's signature is not valid")
	}
	return shown, nil
}
