package grammar

import ast "github.com/dolthub/vitess/go/vt/sqlparser"

// AlterUsers is ALTER USER or SET PASSWORD, of which vitess reads too little. It is found in an
// ast.InjectedStatement.
type AlterUsers struct {
	unplanned
	IfExists bool
	Users    []AlteredUser
	// Locked and RequireTLS are nil to leave the accounts as they are.
	Locked, RequireTLS *bool
}

// AlteredUser is an account, with its new password if it gets one.
type AlteredUser struct {
	Account
	Authentication *ast.Authentication
}

// userStatement returns nil, and reads nothing, if the statement is of another kind.
func (p *parser) userStatement() ast.Statement {
	s := &AlterUsers{}
	switch {
	case p.accept("ALTER", "USER"):
		s.IfExists = p.accept("IF", "EXISTS")
		for more := true; more; more = p.accept(",") {
			s.Users = append(s.Users, AlteredUser{p.alteredAccount(), p.authentication()})
		}
		p.userOptions(s)
	case p.accept("SET", "PASSWORD"):
		var account Account
		if p.accept("FOR") {
			account = p.alteredAccount()
		}
		p.refuseWords("TO")
		s.Users = []AlteredUser{{account, &ast.Authentication{Password: p.value(stringToken)}}}
	case p.accept("SET", "ROLE"), p.accept("SET", "DEFAULT", "ROLE"):
		p.fail(unsupported("choosing roles; every role that is granted is active"))
	default:
		return nil
	}
	p.refuseWords("WITH", "PASSWORD", "FAILED_LOGIN_ATTEMPTS", "PASSWORD_LOCK_TIME", "COMMENT", "ATTRIBUTE", "DEFAULT", "REPLACE", "RETAIN", "DISCARD")
	return ast.InjectedStatement{Statement: s, Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}}
}

func (p *parser) alteredAccount() Account {
	if p.accept("USER", "(", ")") {
		return Account{}
	}
	if p.is(0, "''", `""`, "``") {
		p.fail(unsupported("anonymous users")) // An empty name would stand for the current user.
	}
	return p.account()
}

func (p *parser) authentication() *ast.Authentication {
	if !p.accept("IDENTIFIED") {
		return nil
	}
	auth := &ast.Authentication{}
	if p.accept("WITH") {
		auth.Plugin = p.anyValue()
	}
	switch {
	case p.accept("BY", "RANDOM", "PASSWORD"):
		auth.RandomPassword = true
	case p.accept("BY"):
		auth.Password = p.value(stringToken)
	case auth.Plugin == "":
		p.failHere()
	case p.accept("AS"):
		auth.Identity = p.value(stringToken)
	}
	return auth
}

func (p *parser) userOptions(s *AlterUsers) {
	if p.accept("REQUIRE") {
		p.refuseWords("X509", "ISSUER", "SUBJECT", "CIPHER")
		s.RequireTLS = new(p.expectAny("SSL", "NONE") == "SSL")
	}
	for {
		switch {
		case p.accept("ACCOUNT"):
			s.Locked = new(p.expectAny("LOCK", "UNLOCK") == "LOCK")
		case p.accept("PASSWORD", "EXPIRE", "NEVER"): // None does.
		default:
			return
		}
	}
}

// refuseWords fails at the start of a clause that MySQL has for accounts and Cellar lacks.
func (p *parser) refuseWords(words ...string) {
	if word := p.acceptAny(words...); word != "" {
		p.fail(unsupported(word + " in a change to an account"))
	}
}
