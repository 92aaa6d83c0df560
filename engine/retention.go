package engine

import (
	"cellar/catalog"
	"cellar/engine/record"
)

// retention decides which versions of a cell can be seen. They are always the first few, counted
// from the newest, so the newest decides a current read by itself.
//
// What is hidden may still be stored. Every write of a cell first removes it, as does a schema
// change that would let more be seen. So a sweep only does early what would be done anyway, and
// cannot change an answer.
type retention struct {
	most, least int
	// ttl is in microseconds.
	ttl int64
}

func retentionOf(r catalog.Retention) retention {
	return retention{r.Versions, r.MinVersions, r.TTL.Microseconds()}
}

func due(expiresAt, now int64) bool { return expiresAt != 0 && expiresAt <= now }

func (r retention) outlived(version, now int64) bool { return r.ttl != 0 && version <= now-r.ttl }

// hides reports whether a version with place newer ones is gone, and with it all that are older.
func (r retention) hides(place int, c *record.Cell, now int64) bool {
	return place >= r.most || due(c.ExpiresAt, now) || place >= r.least && r.outlived(c.Version, now) ||
		// Without history, NULL needs no version.
		c.Value == nil && r.most == 1
}

// timeless reports whether the newest version of a cell can be judged without a clock.
func (r retention) timeless(newest *record.Cell) bool { return r.ttl == 0 && newest.ExpiresAt == 0 }

// hidesOldest reports whether the count or the TTL may hide the last of a cell's older versions.
func (r retention) hidesOldest(older record.Older, now int64) bool {
	return older.Count > 0 && (older.Count >= r.most || older.Count >= r.least && r.outlived(older.Oldest, now))
}

// untidy reports whether a cell may have hidden versions.
func (r retention) untidy(newest *record.Cell, now int64) bool {
	return newest.Present && (r.hides(0, newest, now) || due(newest.Older.FirstExpiry, now) || r.hidesOldest(newest.Older, now))
}

// placeless reports whether each older version can be judged without counting those before it.
func (r retention) placeless(older record.Older, now int64) bool {
	return older.Count < r.most && !due(older.FirstExpiry, now) && (r.least <= 1 || !r.outlived(older.Oldest, now))
}

// loosenedBy reports whether another retention could show what this one hides.
func (r retention) loosenedBy(next retention) bool {
	return next.most > r.most || r.ttl != 0 && (next.least > r.least || next.ttl == 0 || next.ttl > r.ttl)
}
