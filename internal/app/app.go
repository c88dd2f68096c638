// Package app puts Docket together. It has the list of parts and the table of
// operations, and its folders have the operations that span parts.
package app

import (
	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/claim"
	"github.com/docket/docket/internal/part/earth"
	"github.com/docket/docket/internal/part/emem"
	"github.com/docket/docket/internal/part/eval"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/part/scope"
	"github.com/docket/docket/internal/part/statement"
)

// Open returns a session that knows every part. Their order is that of the briefing.
func Open(o api.Options) (*core.Session, error) {
	return core.Open(o, []core.Part{
		scope.Part{},
		fact.Part{},
		claim.Part{},
		run.Part{},
		statement.Part{},
		eval.Part{},
		earth.Part{},
		emem.Part{},
	})
}
