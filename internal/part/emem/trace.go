package emem

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// A trace is a device's signed account of a window of its own execution. Of each
// output it binds the value alone. The fields are in the order of their encoding.
type trace struct {
	Schema    string    `json:"schema"`
	Device    device    `json:"device"`
	Start     uint64    `json:"window_start_ns"`
	End       uint64    `json:"window_end_ns"`
	Segments  []segment `json:"segments"`
	Outputs   []output  `json:"outputs"`
	Root      string    `json:"trace_root"`
	Previous  string    `json:"prev_trace_cid,omitempty"`
	Signature signature `json:"signature"`
}

type device struct {
	Key      digest `json:"device_key"`
	Epoch    uint64 `json:"key_epoch"`
	Profile  string `json:"substrate_profile"`
	Platform string `json:"platform"`
	OS       string `json:"os"`
	Kernel   string `json:"kernel"`
	Boot     string `json:"boot_id"`
}

type segment struct {
	Layer    string `json:"layer"`
	Seq      uint64 `json:"seq"`
	Start    uint64 `json:"clock_start_ns"`
	End      uint64 `json:"clock_end_ns"`
	Events   uint64 `json:"event_count"`
	Log      string `json:"log_digest"`
	Previous string `json:"prev_digest,omitempty"`
	Encoding string `json:"encoding"`
}

type output struct {
	Payload string `json:"payload_digest"`
	Band    string `json:"band,omitempty"`
	Emitted uint64 `json:"emitted_at_ns"`
	Layer   string `json:"layer"`
}

func (t *trace) cid() digest { return hash(encode(t)) }

func (t *trace) signed() bool {
	root, err := parseCID(t.Root)
	var outputs []string
	for _, o := range t.Outputs {
		outputs = append(outputs, hash(encode(o)).String())
	}
	identity := hash(encode(t.Device))
	window := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, t.Start), t.End)
	p := newPreimage("os_trace").text(1, t.Schema).bytes(2, identity[:]).text(3, t.Device.Profile).
		bytes(4, window).bytes(5, root[:]).list(6, outputs)
	if t.Previous != "" {
		p = p.text(7, t.Previous)
	}
	return err == nil && t.Signature.by(t.Device.Key, p.sum())
}

// faults returns every rule that the trace breaks, in emem's words.
func (t *trace) faults() (faults []string) {
	note := func(broken bool, format string, args ...any) {
		if broken {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	note(t.Schema != "emem.os_trace.v1", "schema_mismatch")
	note(t.End <= t.Start, "window_empty")
	note(len(t.Segments) == 0, "empty_trace")

	var hashes []digest
	var previous string
	logs, layers := map[string]bool{}, map[string]bool{}
	for i, s := range t.Segments {
		note(s.Seq != uint64(i), "seq_out_of_order at segment %d", i)
		note(s.Previous != previous, "chain_broken at segment %d", i)
		note(s.End < s.Start, "clock_non_monotonic at segment %d", i)
		note(s.Start < t.Start || s.End > t.End, "clock_outside_window at segment %d", i)
		note(logs[s.Log], "duplicate_segment_digest at segment %d", i)
		hashes = append(hashes, hash(encode(s)))
		previous, logs[s.Log], layers[s.Layer] = hashes[i].String(), true, true
	}
	note(len(hashes) > 0 && batchRule(1).root(hashes).String() != t.Root, "root_mismatch")
	if t.Device.Profile == "orbital.satellite.v1" {
		for _, layer := range []string{"syscall", "scheduler", "memory", "sensor_bus", "signal", "energy", "thermal", "storage"} {
			note(!layers[layer], "missing_layer %s", layer)
		}
	}
	for i, o := range t.Outputs {
		note(o.Emitted < t.Start || o.Emitted > t.End, "output_outside_window at output %d", i)
	}
	_, err := parseCID(t.Previous)
	note(t.Previous != "" && err != nil, "prev_trace_malformed")
	return faults
}

// binds reports whether the device emitted a value, given as CBOR.
func (t *trace) binds(value []byte) bool {
	payload := hash(value).String()
	return slices.ContainsFunc(t.Outputs, func(o output) bool { return o.Payload == payload })
}
