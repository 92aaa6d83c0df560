package grammar

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/vitess/go/mysql"
)

// idleOptions are MySQL's table options that cannot change an answer.
var idleOptions = []string{
	"AUTOEXTEND_SIZE", "AVG_ROW_LENGTH", "CHECKSUM", "COMPRESSION", "DELAY_KEY_WRITE", "ENGINE_ATTRIBUTE", "INSERT_METHOD",
	"KEY_BLOCK_SIZE", "MAX_ROWS", "MIN_ROWS", "PACK_KEYS", "PAGE_CHECKSUM", "PASSWORD", "ROW_FORMAT", "SECONDARY_ENGINE",
	"SECONDARY_ENGINE_ATTRIBUTE", "STATS_AUTO_RECALC", "STATS_PERSISTENT", "STATS_SAMPLE_PAGES", "TABLESPACE", "TRANSACTIONAL",
}

// tableOption reads an option that CREATE and ALTER TABLE share, if one is next.
func (p *parser) tableOption(d *Definitions) bool {
	switch {
	case p.accept("EXPIRE", "ROWS"):
		p.expiry(&d.Expiry, true)
	case p.accept("PARTITION", "BY"):
		p.partitioning(d)
	case p.accept("COMMENT"):
		d.Comment = new(p.value(stringToken))
	case p.accept("AUTO_INCREMENT"):
		next, _ := strconv.ParseUint(p.value(integerToken), 10, 64) // the greatest number, if it is too long
		d.AutoIncrement = &next
	case p.accept("ENGINE"):
		// These engines keep their rows elsewhere, or nowhere.
		switch engine := strings.ToUpper(p.anyValue()); engine {
		case "BLACKHOLE", "FEDERATED", "MERGE", "MRG_MYISAM":
			p.fail(unsupported("ENGINE=" + engine))
		}
	case p.acceptAny(idleOptions...) != "", p.accept("DATA", "DIRECTORY"), p.accept("INDEX", "DIRECTORY"):
		p.anyValue()
	default:
		return p.textOption(&d.Text) || p.encryption() || p.accept("STORAGE", "DISK")
	}
	return true
}

func (p *parser) textOption(t *Text) bool {
	start := p.at
	p.accept("DEFAULT")
	switch {
	case p.accept("CHARACTER", "SET"), p.accept("CHAR", "SET"), p.accept("CHARSET"):
		t.Charset = p.anyValue()
	case p.accept("COLLATE"):
		t.Collation = p.anyValue()
	default:
		p.at = start
		return false
	}
	return true
}

func (p *parser) encryption() bool {
	found := p.accept("ENCRYPTION") || p.accept("DEFAULT", "ENCRYPTION")
	if found && !strings.EqualFold(p.value(stringToken), "N") {
		p.fail(unsupported("ENCRYPTION"))
	}
	return found
}

// once refuses a second clause of a kind, which would hide the first.
func (p *parser) once(given bool) {
	if given {
		p.at--
		p.failHere()
	}
}

// family reads what follows FAMILY.
func (p *parser) family() Family {
	f := Family{Name: p.name()}
	if p.is(0, "(") && !p.startsQuery() {
		f.Columns = p.someNames()
	}
	for {
		if f.Columns == nil && !f.Dynamic && p.accept("DYNAMIC") {
			f.Dynamic = true
		} else if !p.retentionOption(&f.Retention) {
			return f
		}
	}
}

func (p *parser) retentionOption(r *Retention) bool {
	switch {
	case r.Versions == nil && p.accept("VERSIONS"):
		r.Versions = new(p.number("VERSIONS", 1, math.MaxInt32))
	case r.MinVersions == nil && p.accept("MIN_VERSIONS"):
		r.MinVersions = new(p.number("MIN_VERSIONS", 0, math.MaxInt32))
	case r.TTL == nil && p.accept("TTL", "NONE"):
		r.TTL = new(time.Duration)
	case r.TTL == nil && p.accept("TTL"):
		r.TTL = new(p.duration("TTL"))
	default:
		return false
	}
	return true
}

func (p *parser) expiry(into **Expiry, ofTable bool) {
	p.once(*into != nil)
	switch {
	case p.accept("AFTER"):
		*into = &Expiry{After: p.duration("EXPIRE ROWS AFTER")}
	case ofTable && p.accept("AT"):
		*into = &Expiry{Column: p.name()}
	default:
		p.expect("NONE")
		*into = &Expiry{}
	}
}

var timeUnits = []struct {
	name   string
	length time.Duration
}{{"d", 24 * time.Hour}, {"h", time.Hour}, {"m", time.Minute}, {"s", time.Second}}

// duration reads a string that holds a positive whole number and its unit.
func (p *parser) duration(option string) time.Duration {
	text := p.value(stringToken)
	for _, unit := range timeUnits {
		digits, found := strings.CutSuffix(text, unit.name)
		if n, err := strconv.ParseUint(digits, 10, 63); found && err == nil && n > 0 && n <= uint64(math.MaxInt64/unit.length) {
			return time.Duration(n) * unit.length
		}
	}
	p.fail(wrongValue(option, text, "a time such as '30d', in s, m, h or d, of less than 292 years"))
	return 0
}

// DurationText spells a TTL or a time to expiry, in the largest unit that holds it exactly.
func DurationText(d time.Duration) string {
	for _, unit := range timeUnits {
		if d != 0 && d%unit.length == 0 {
			return "'" + strconv.FormatInt(int64(d/unit.length), 10) + unit.name + "'"
		}
	}
	return "NONE"
}

// partitioning reads what follows PARTITION BY.
func (p *parser) partitioning(d *Definitions) {
	start := p.at
	if p.accept("KEY") && p.is(0, "(") {
		ours := &Partitioning{Columns: p.names(), Slots: DefaultSlots}
		if p.accept("PARTITIONS") {
			ours.Slots = p.number("PARTITIONS", 1, MaxSlots)
		}
		if !p.is(0, "(") || !p.is(1, "PARTITION") {
			p.once(d.Partitioning != nil)
			d.Partitioning = ours
			return
		}
	}
	p.at = start
	p.skipPartitionMethod("PARTITIONS")
	if p.accept("SUBPARTITION", "BY") {
		p.skipPartitionMethod("SUBPARTITIONS")
	}
	if p.is(0, "(") && p.is(1, "PARTITION") {
		p.skip()
	}
	p.out.Warnings = append(p.out.Warnings, Warning{mysql.ERNotSupportedYet,
		"This form of PARTITION BY is ignored: Cellar divides a table by its primary key"})
}

func (p *parser) skipPartitionMethod(count string) {
	p.accept("LINEAR")
	p.expectAny("HASH", "KEY", "RANGE", "LIST")
	if p.accept("ALGORITHM") {
		p.value(integerToken)
	}
	if p.accept("COLUMNS"); !p.is(0, "(") {
		p.failHere()
	}
	if p.skip(); p.accept(count) {
		p.value(integerToken)
	}
}
