package replica

import "time"

const (
	// maxGatherTime is how long a round may be put off for commits that are expected.
	maxGatherTime = 500 * time.Microsecond
	// gatherTick is how often a timer looks for a round that is overdue. Shorter ones are not kept
	// by an idle process.
	gatherTick = time.Millisecond
	// maxHoldOff is the most rounds for which gathering rests after it has waited in vain.
	maxHoldOff = 1024
)

// gathering decides when the next round starts. It owns no clock and no lock.
//
// A sync costs as much processor time as several commits. Clients that have just been answered
// tend to come straight back, so starting at once leaves most of them to the round after, and
// syncs twice for one wave. So a round waits, briefly, until seven eighths of the recent commits
// have a successor. A lone client never waits, and when waiting does not pay it is tried ever less often.
type gathering struct {
	// arrived counts the commits since the last round began, and expected those worth waiting for.
	arrived, expected int
	urgent            bool
	// since is when the last round ended.
	since time.Time
	// rest counts the rounds that will not wait, and holdOff is how many the next miss adds.
	rest, holdOff int
}

// due reports whether a round should start.
func (g *gathering) due(now func() time.Time) bool {
	return g.urgent || g.arrived >= g.expected || now().Sub(g.since) >= maxGatherTime
}

// begin notes that a round starts, and returns how many commits it has.
func (g *gathering) begin() (commits int) {
	switch {
	case g.urgent || g.expected <= 1:
	case g.arrived >= g.expected:
		g.holdOff /= 2
	default:
		g.rest, g.holdOff = g.holdOff, min(2*g.holdOff+1, maxHoldOff)
	}
	commits, g.arrived, g.urgent = g.arrived, 0, false
	return commits
}

// end notes that a round has answered its commits.
func (g *gathering) end(commits int, now time.Time) {
	if g.expected, g.since = (commits+g.arrived)*7/8, now; g.rest > 0 {
		g.expected, g.rest = 0, g.rest-1
	}
}
