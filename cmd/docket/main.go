// Command docket is verifiable memory and evidence for AI agents.
package main

import (
	"os"

	"github.com/docket/docket/internal/face/cli"
)

func main() { os.Exit(cli.Main()) }
