// Package api holds the requests and results of Docket's operations, as data. Their
// JSON is what the command line prints and what the REST API speaks, and the OpenAPI
// description and the SDKs' types are made from them. Package docket has an alias for
// each, and a method for each operation.
package api

import "reflect"

// An Operation describes one thing that Docket does.
type Operation struct {
	// Name is the operation's path under /v1/, such as "claim/add".
	Name    string
	Summary string
	// Right is what a caller must have.
	Right Right
	// Served says that a server offers it as JSON in and JSON out.
	Served          bool
	Request, Result reflect.Type
}
