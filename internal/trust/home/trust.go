package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/verify"
)

// TrustFile returns the path of the user's trust file.
func (d Dir) TrustFile() string { return d.path("trust") }

// Trust returns the text of the trust file, which is empty if there is none.
func (d Dir) Trust() (string, error) {
	data, err := os.ReadFile(d.TrustFile())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	text, err := source.Text(data)
	if err == nil {
		_, err = verify.ParseTrust(text)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", d.TrustFile(), err)
	}
	return text, nil
}

// Devices returns the parsed trust file if it mentions a device, and otherwise nil.
// A file that cannot be parsed also gives nil: it stops every check already, and
// need not stop writes as well.
func (d Dir) Devices() *verify.Trust {
	data, _ := os.ReadFile(d.TrustFile())
	text, _ := source.Text(data)
	if !strings.Contains(text, "device") {
		return nil
	}
	trust, _ := verify.ParseTrust(text)
	return trust
}

// AddTrust appends the lines of text that the trust file lacks, and returns them.
// It changes nothing unless the result is a sound trust file.
func (d Dir) AddTrust(text string) (added []string, err error) {
	before, err := d.Trust()
	if err != nil {
		return nil, err
	}
	if _, joinedErr := verify.ParseTrust(before + "\n" + text); joinedErr != nil {
		// An error in the new text alone has the line number that the user sees.
		if _, err := verify.ParseTrust(text); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("it does not fit with %s: %w", d.TrustFile(), joinedErr)
	}
	have := map[string]bool{}
	for _, line := range TrustLines(before) {
		have[line] = true
	}
	for _, line := range TrustLines(text) {
		if !have[line] {
			have[line] = true
			added = append(added, line)
		}
	}
	if len(added) == 0 {
		return nil, nil
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	if saved, _ := os.ReadFile(d.TrustFile()); !utf8.Valid(saved) {
		return nil, fmt.Errorf("%s is in UTF-16: save it as UTF-8, or add the lines in your editor", d.TrustFile())
	}
	// One appending write, so that two processes cannot lose each other's lines.
	file, err := os.OpenFile(d.TrustFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	addition := strings.Join(added, "\n") + "\n"
	if before != "" && !strings.HasSuffix(before, "\n") {
		addition = "\n" + addition
	}
	_, err = file.WriteString(addition)
	return added, errors.Join(err, file.Sync(), file.Close())
}

// TrustLines returns the lines of a trust file that are neither empty nor comments.
func TrustLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// AddOwnLog remembers the verifier key of one of the user's ledgers, so that they
// can check its proofs from any folder.
func (d Dir) AddOwnLog(key string) error { return d.create("log "+key+"\n", "logs", fileName(key)) }

// OwnLogs returns a trust line for each log that [Dir.AddOwnLog] was given.
func (d Dir) OwnLogs() (string, error) {
	var lines strings.Builder
	for _, path := range d.files("logs") {
		line, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		lines.Write(line)
	}
	return lines.String(), nil
}
