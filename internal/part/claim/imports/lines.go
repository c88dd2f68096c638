// Package imports reads other systems' memories as claim operations: StateFuse
// logs, and the file of the MCP reference memory server.
package imports

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

// MaxLine is the longest line that is read, in bytes. A record holds the line
// as well as its parts.
const MaxLine = record.MaxSize / 4

// The formats.
const (
	StateFuse = "statefuse"
	Memory    = "mcp-memory"
)

// A Line is a line of a file that is not blank.
type Line struct {
	Number int
	Format string     // which it has, unless it is not even an object of either
	Ops    []merge.Op // what it says
	Err    error      // or why it cannot be read
}

// Read calls each for every line of JSON Lines in either format. namespace is
// for a memory file's claims. A bad line does not end the reading: it is handed
// on with its error.
func Read(r io.Reader, namespace string, each func(Line) error) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, MaxLine)
	number := 1
	for ; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		line := Line{Number: number}
		line.Format, line.Ops, line.Err = parseLine(lines.Bytes(), namespace)
		if err := each(line); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is over the limit of %d bytes", number, MaxLine)
	}
	return lines.Err()
}

func parseLine(text []byte, namespace string) (format string, ops []merge.Op, err error) {
	value, err := record.ParseValue(text)
	if err != nil && bytes.ContainsRune(bytes.TrimSpace(text), '\r') {
		return "", nil, errors.New("it holds several lines that end in a carriage return alone; JSON Lines end in a line feed")
	}
	if err != nil {
		return "", nil, fmt.Errorf("each line must be one whole JSON object, and this is %w", err)
	}
	line := object{problem: new(error)}
	if value[0] != '{' || value.Decode(&line.members) != nil {
		return "", nil, errors.New("it is not a JSON object")
	}
	switch {
	case line.members["op_type"] != nil:
		format, ops = StateFuse, []merge.Op{stateFuseOp(line)}
	case line.members["type"] != nil:
		format, ops = Memory, memoryOps(line, namespace)
	default:
		line.fail(`it has neither StateFuse's "op_type" nor a memory file's "type"`)
	}
	if *line.problem != nil {
		return format, nil, *line.problem
	}
	for _, op := range ops {
		if _, err := merge.Encode(op); err != nil {
			return format, nil, err
		}
	}
	return format, ops, nil
}
