package locks

import (
	"context"
	"testing"
)

func TestCancelledWaitIsPartOfNoDeadlock(t *testing.T) {
	const holder, killed, behind = 1, 2, 3
	live := context.Background()
	doomed, kill := context.WithCancel(live)
	defer kill()
	var g Graph
	g.add(doomed, killed, blockers{owners: []Owner{holder}})
	g.add(live, behind, blockers{[]Owner{killed}, true})
	if g.add(live, holder, blockers{owners: []Owner{killed}}) {
		t.Fatal("missed a deadlock")
	}
	kill()
	if g.add(live, holder, blockers{owners: []Owner{behind}}) {
		t.Fatal("missed a deadlock with one who is queued behind a cancelled wait")
	}
	if !g.add(live, holder, blockers{owners: []Owner{killed}}) {
		t.Fatal("found a deadlock with a cancelled wait")
	}
}
