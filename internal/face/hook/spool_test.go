package hook

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestTheNoteOfAHookThatDiedIsTakenAtOnce(t *testing.T) {
	ended := exec.Command(os.Args[0], "-test.run=^$")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	s := spool{filepath.Join(t.TempDir(), "lost")}
	s.add("ours", "Running")
	name := fmt.Sprintf("%s.Killed.X.%d%s", conversationKey("ours"), ended.Process.Pid, busySuffix)
	if err := os.WriteFile(filepath.Join(s[0], name), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if losses := s.take("ours"); len(losses) != 1 || losses[0].Event != "Killed" {
		t.Errorf("got %+v, want only the event of the hook that died", losses)
	}
}
