package cli

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestCIExample(t *testing.T) {
	script, err := filepath.Abs("../../../examples/ci/check.sh")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, withEnv(scriptParams("testdata/ci"), "CHECK", script))
}
