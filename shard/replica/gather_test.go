package replica

import (
	"testing"
	"time"
)

func TestRoundWaitsOnlyForCommitsThatAreLikely(t *testing.T) {
	now := time.Unix(1, 0)
	clock := func() time.Time { return now }
	var g gathering
	// round answers some commits, while others arrive.
	round := func(commits, meanwhile int) {
		g.arrived = commits
		begun := g.begin()
		g.arrived = meanwhile
		g.end(begun, now)
	}
	expect := func(arrived int, want bool) {
		t.Helper()
		if g.arrived = arrived; g.due(clock) != want {
			t.Fatalf("%+v: due is %v", g, !want)
		}
	}
	round(1, 0)
	expect(1, true)

	round(10, 6)
	expect(13, false)
	expect(14, true)
	g.urgent = true
	expect(1, true)
	round(14, 2)
	now = now.Add(maxGatherTime)
	expect(5, true)

	// Clients that do not come back are soon waited for in under one round of a hundred.
	waits := 0
	for range 5000 {
		round(4, 4)
		if !g.due(clock) {
			waits++
		}
	}
	if waits == 0 || waits > 50 {
		t.Fatalf("%d rounds waited", waits)
	}
}
