package scalar

import (
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Named zones work on a machine that has none installed.

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// zones caches by name the zones that exist, of which there are few.
var zones sync.Map

// FindZone returns the zone that SYSTEM, an offset or a name stands for, or nil.
func FindZone(name string) *time.Location {
	if strings.EqualFold(name, "SYSTEM") {
		return time.Local
	}
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	zone, err := time.LoadLocation(name)
	if offset, ok := parseOffset(name); ok {
		zone = time.FixedZone(name, int(offset.Seconds()))
	} else if err != nil || name == "" || strings.Contains(name, "//") || strings.Contains(name, ".") {
		return nil
	}
	zones.Store(strings.Clone(name), zone)
	return zone
}

func parseOffset(text string) (time.Duration, bool) {
	offset, err := sql.MySQLOffsetToDuration(text)
	return offset, err == nil && offset > -14*time.Hour && offset <= 14*time.Hour && text[len(text)-2] < '6'
}

// Zone returns the session's time zone.
func Zone(ctx *sql.Context) *time.Location {
	value, _ := ctx.GetSessionVariable(ctx, "time_zone") // The variable always exists.
	name, _ := value.(string)
	if zone := FindZone(name); zone != nil {
		return zone
	}
	return time.UTC
}

// WallClock returns what a clock in zone shows at an instant. The zero date stays as it is.
func WallClock(instant time.Time, zone *time.Location) time.Time {
	if instant.Equal(types.ZeroTime) {
		return instant
	}
	_, offset := instant.In(zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// Instant returns when a clock in zone first shows wall, or, if the clock skips it, when it jumps.
func Instant(wall time.Time, zone *time.Location) time.Time {
	if wall.Equal(types.ZeroTime) {
		return wall
	}
	// No zone changes its offset twice within two days.
	before := wall.Add(-24 * time.Hour).In(zone)
	_, offset := before.Zone()
	_, change := before.ZoneBounds()
	instant := wall.Add(-time.Duration(offset) * time.Second)
	if change.IsZero() || instant.Before(change) {
		return instant
	}
	_, offset = change.Zone()
	if instant = wall.Add(-time.Duration(offset) * time.Second); instant.Before(change) {
		return change.UTC()
	}
	return instant
}

// Now returns the session's wall clock at the start of the statement.
func Now(ctx *sql.Context) time.Time { return WallClock(ctx.QueryTime(), Zone(ctx)) }
