package httpapi

import (
	"context"
	"net/http"
	"reflect"

	"github.com/docket/docket"
)

// An operation is a method of Docket at POST /v1/NAME, with its request and its
// result as JSON.
type operation struct {
	name, summary   string
	right           docket.Right
	request, result reflect.Type
	serve           handler
}

func op[Request, Result any](name string, right docket.Right, call func(*docket.Docket, context.Context, Request) (Result, error), summary string) operation {
	return operation{
		name: name, summary: summary, right: right, request: reflect.TypeFor[Request](), result: reflect.TypeFor[Result](),
		serve: func(w http.ResponseWriter, r *http.Request, caller *docket.Caller) error {
			var request Request
			if err := decode(r, &request); err != nil {
				return err
			}
			result, err := call(caller.Docket, r.Context(), request)
			if err != nil {
				return err
			}
			return reply(w, result)
		},
	}
}

// bare adapts an operation that takes no request.
func bare[Result any](call func(*docket.Docket, context.Context) (Result, error)) func(*docket.Docket, context.Context, struct{}) (Result, error) {
	return func(d *docket.Docket, ctx context.Context, _ struct{}) (Result, error) { return call(d, ctx) }
}
