package table

import (
	"fmt"
	"io"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns r as text whose lines end in \n. A byte order mark decides the
// encoding; without one it is the named encoding or, for "", UTF-8, whose
// invalid bytes pass through for the caller to refuse.
func Decode(r io.Reader, encoding string) (io.Reader, error) {
	var fallback transform.Transformer = transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("--encoding %.40q is unknown: try windows-1252, shift_jis or utf-16le", encoding)
		}
		if named != unicode.UTF8 {
			fallback = named.NewDecoder()
		}
	}
	return &newlines{r: transform.NewReader(r, unicode.BOMOverride(fallback))}, nil
}

// newlines turns \r\n and \r into \n.
type newlines struct {
	r       io.Reader
	afterCR bool
}

func (l *newlines) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	kept := p[:0]
	for _, c := range p[:n] {
		switch {
		case c == '\r':
			kept = append(kept, '\n')
		case c != '\n' || !l.afterCR:
			kept = append(kept, c)
		}
		l.afterCR = c == '\r'
	}
	return len(kept), err
}
