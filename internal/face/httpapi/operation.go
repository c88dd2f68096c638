package httpapi

import (
	"net/http"
	"reflect"
	"slices"

	"github.com/docket/docket"
)

// operations returns those that are at POST /v1/NAME, with request and result as JSON.
func operations() []docket.Operation {
	return slices.DeleteFunc(docket.Operations(), func(op docket.Operation) bool { return !op.Served })
}

func serveOperation(op docket.Operation) handler {
	return func(w http.ResponseWriter, r *http.Request, caller *docket.Caller) error {
		request := reflect.New(op.Request).Interface()
		if err := decode(r, request); err != nil {
			return err
		}
		result, err := caller.Docket.Call(r.Context(), op.Name, request)
		if err != nil {
			return err
		}
		return reply(w, result)
	}
}
