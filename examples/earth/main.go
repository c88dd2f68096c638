// Command earth serves made-up satellite data on this machine while it runs
// another command, which finds the server's address in $EARTH.
//
//	go run ./examples/earth sh examples/earth/series.sh
package main

import (
	"flag"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"

	"github.com/docket/docket/internal/testkit/earthtest"
)

func main() {
	block := flag.Int("block", 512, "the side of a scene's blocks, a multiple of 16")
	flag.Parse()
	if flag.NArg() == 0 || *block < 0 || *block%16 != 0 {
		log.Fatal("usage: earth [-block N] COMMAND...")
	}
	var world earthtest.Server
	world.AddSeasons(*block)
	world.AddForest()
	server := httptest.NewServer(&world)

	command := exec.Command(flag.Arg(0), flag.Args()[1:]...)
	command.Env = append(os.Environ(), "EARTH="+server.URL)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		log.Fatal(err)
	}
}
