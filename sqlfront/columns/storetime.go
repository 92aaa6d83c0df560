package columns

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// checkTime refuses a date or time that did not fit.
func (s *storer) checkTime(fit scalar.Fit, kind string) {
	if fit == scalar.Beyond {
		s.refuse(s.incorrect(sqlerr.BadTemporalValue, kind), s.outOfRange())
	} else if fit != scalar.Whole {
		s.refuse(s.incorrect(sqlerr.BadTemporalValue, kind), s.truncated())
	}
}

// noteDropped notes that the column has no room for the value's date, or for its time of day.
func (s *storer) noteDropped(kind string) {
	if s.lenient {
		sqlerr.Note(s.ctx.Session, s.truncated())
	} else {
		sqlerr.Note(s.ctx.Session, s.incorrect(sqlerr.BadTemporalValue, kind))
	}
}

func (s *storer) date() []byte {
	m, fit := scalar.MomentOf(s.ctx, s.value, s.from)
	v, kind := m.Round(scalar.Unit(s.t.Scale)), "datetime"
	switch {
	case m.IsZeroDate():
		if mode := sql.LoadSqlMode(s.ctx); fit == scalar.Whole && (mode.ModeEnabled("NO_ZERO_DATE") || mode.ModeEnabled("TRADITIONAL")) {
			fit = scalar.Beyond
		}
	case v.Year() > scalar.MaxYear:
		v, fit = types.ZeroTime, scalar.Beyond
	case s.t.Kind == catalog.KindTimestamp:
		if v = scalar.Instant(v, scalar.Zone(s.ctx)); v.Unix() < 1 || v.Unix() > math.MaxInt32 {
			v, fit = types.ZeroTime, scalar.Beyond
		}
	}
	if s.t.Kind == catalog.KindDate {
		if kind = "date"; fit == scalar.Whole && scalar.Clock(v) != 0 {
			s.noteDropped(kind)
		}
	}
	s.checkTime(fit, kind)
	return s.encode(v)
}

func (s *storer) time() []byte {
	span, fit := scalar.SpanOf(s.ctx, s.value, s.from)
	if s.checkTime(fit, "time"); fit == scalar.Whole && span.HadDate {
		s.noteDropped("time")
	}
	return catalog.AppendInt(nil, span.Round(scalar.Unit(s.t.Scale)).Microseconds())
}
