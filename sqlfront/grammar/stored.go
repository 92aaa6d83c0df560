package grammar

import "strings"

// storedObject reads the opening of a view, a trigger or a procedure. vitess is left the body, under
// an opening that it can read: go-mysql-server runs these objects from its tree.
func (p *parser) storedObject() Schema {
	v := &View{Alter: p.acceptAny("CREATE", "ALTER") == "ALTER", OrReplace: p.accept("OR", "REPLACE")}
	if p.accept("ALGORITHM", "=") {
		v.Algorithm = p.expectAny("UNDEFINED", "MERGE", "TEMPTABLE")
	}
	if p.accept("DEFINER", "=") {
		v.Definer = p.account()
	}
	if p.accept("SQL", "SECURITY") {
		v.Security = p.expectAny("DEFINER", "INVOKER")
	}
	plain := !v.Alter && !v.OrReplace && v.Algorithm == "" && v.Security == ""
	switch {
	case p.accept("VIEW"):
		return p.view(v)
	case plain && p.accept("TRIGGER"):
		return p.trigger(v.Definer)
	case plain && p.accept("PROCEDURE"):
		return p.procedure(v.Definer)
	case p.is(0, "PROCEDURE"):
		p.fail(unsupported("changing a procedure; drop it and create it again"))
	}
	p.refuseAbsent()
	return nil
}

func (p *parser) account() Account {
	if p.accept("CURRENT_USER") {
		p.accept("(", ")")
		return Account{}
	}
	account := Account{User: p.anyValue(), Host: "%"}
	if p.token(0).kind == variableToken {
		account.Host = p.spelling(0)[1:]
		if p.at++; account.Host == "" {
			account.Host = p.anyValue()
		}
	}
	return account
}

// openBody puts opening in the place of all that has been read, and returns the text that is left.
func (p *parser) openBody(opening string) string {
	if p.done() {
		p.failHere()
	}
	p.replace(0, opening)
	p.bodyStart = int(p.token(0).start)
	return p.text[p.bodyStart:]
}

func (p *parser) view(v *View) *View {
	v.IfNotExists, v.View = p.accept("IF", "NOT", "EXISTS"), p.objectName()
	opening := "CREATE VIEW " + v.View.String()
	if p.is(0, "(") {
		v.Columns = p.someNames()
		opening += " (" + QuoteNames(v.Columns) + ")"
	}
	p.expect("AS")
	v.Query = p.openBody(opening + " AS")
	if p.at = len(p.tokens); p.is(-2, "CHECK") && p.is(-1, "OPTION") {
		with := p.at - 3
		if v.CheckOption = "CASCADED"; p.is(-3, "CASCADED", "LOCAL") {
			v.CheckOption, with = strings.ToUpper(p.spelling(-3)), with-1
		}
		p.replace(with, "")
		p.at = with
		v.Query = p.text[p.bodyStart:max(p.bodyStart, int(p.token(-1).end))]
		p.expect("WITH")
	}
	return v
}

func (p *parser) trigger(definer Account) *Trigger {
	t := &Trigger{Definer: definer, IfNotExists: p.accept("IF", "NOT", "EXISTS"), Trigger: p.objectName()}
	t.Time, t.Event = p.expectAny("BEFORE", "AFTER"), p.expectAny("INSERT", "UPDATE", "DELETE")
	p.expect("ON")
	t.Table = p.objectName()
	p.expect("FOR", "EACH", "ROW")
	if p.accept("FOLLOWS") {
		t.Follows = p.anyValue()
	} else if p.accept("PRECEDES") {
		t.Precedes = p.anyValue()
	}
	opening := "CREATE TRIGGER " + t.Trigger.String() + " " + t.Time + " " + t.Event + " ON " + t.Table.String() + " FOR EACH ROW"
	if !p.is(0, "BEGIN", "SET", "INSERT", "UPDATE", "DELETE") { // vitess wants any other body in a block
		opening, p.closing = opening+" BEGIN", "; END"
	}
	t.Body = p.openBody(opening)
	return t
}

func (p *parser) procedure(definer Account) *Procedure {
	r := &Procedure{Definer: definer, IfNotExists: p.accept("IF", "NOT", "EXISTS"), Procedure: p.objectName()}
	r.Rest = p.openBody("CREATE PROCEDURE " + r.Procedure.String())
	r.Security, r.DataAccess = "DEFINER", "CONTAINS SQL"
	for p.skip(); p.characteristic(r); {
	}
	if p.is(0, "ON", "LANGUAGE") {
		p.refuseAbsent()
	}
	r.Body = p.text[p.token(0).start:]
	return r
}

func (p *parser) characteristic(r *Procedure) bool {
	for _, access := range []string{"CONTAINS SQL", "NO SQL", "READS SQL DATA", "MODIFIES SQL DATA"} {
		if p.accept(strings.Fields(access)...) {
			r.DataAccess = access
			return true
		}
	}
	switch {
	case p.accept("COMMENT"):
		r.Comment = p.value(stringToken)
	case p.accept("SQL", "SECURITY"):
		r.Security = p.expectAny("DEFINER", "INVOKER")
	case p.accept("DETERMINISTIC"), p.accept("NOT", "DETERMINISTIC"):
		r.Deterministic = !p.is(-2, "NOT")
	default:
		return p.accept("LANGUAGE", "SQL")
	}
	return true
}

// QuoteName spells a name so that it reads the same in every mode.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteNames spells a list of names, without its parentheses.
func QuoteNames(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = QuoteName(name)
	}
	return strings.Join(quoted, ",")
}

// String spells the name as SQL.
func (n Name) String() string {
	if n.Database == "" {
		return QuoteName(n.Name)
	}
	return QuoteName(n.Database) + "." + QuoteName(n.Name)
}

// String spells the account as SQL.
func (a Account) String() string { return QuoteName(a.User) + "@" + QuoteName(a.Host) }

// Plain spells the account without quotes, as listings do.
func (a Account) Plain() string { return a.User + "@" + a.Host }
