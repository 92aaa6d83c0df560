package ddl

import (
	"github.com/dolthub/go-mysql-server/sql"

	"cellar/engine"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/sys"
)

func (s *statement) holds(name grammar.Name, privilege sql.PrivilegeType) bool {
	return sys.Holds(s.privileges, name.Database, name.Name, privilege)
}

func (s *statement) databaseDenied(name string) error {
	client := s.ctx.Client()
	return sqlerr.New(sqlerr.DatabaseAccessDenied, "Access denied for user '%s'@'%s' to database '%s'", client.User, client.Address, name)
}

func (s *statement) tableDenied(name grammar.Name, command string) error {
	client := s.ctx.Client()
	return sqlerr.New(sqlerr.TableAccessDenied, "%s command denied to user '%s'@'%s' for table '%s'", command, client.User, client.Address, name.Name)
}

func (s *statement) requireOnDatabase(name string, privilege sql.PrivilegeType) error {
	if isSystemDatabase(name) || !s.holds(grammar.Name{Database: name}, privilege) {
		return s.databaseDenied(name)
	}
	return nil
}

// require qualifies the name of a table or a view, and checks the privileges on it.
func (s *statement) require(name grammar.Name, privileges ...sql.PrivilegeType) (grammar.Name, error) {
	name, err := s.qualify(name)
	if err != nil {
		return name, err
	}
	if isSystemDatabase(name.Database) {
		return name, s.databaseDenied(name.Database)
	}
	for _, privilege := range privileges {
		if !s.holds(name, privilege) {
			return name, s.tableDenied(name, privilege.String())
		}
	}
	return name, nil
}

// requireAny is require for a statement that any privilege on the table allows.
func (s *statement) requireAny(name grammar.Name, command string) (grammar.Name, error) {
	name, err := s.qualify(name)
	if err == nil && !sys.Visible(s.privileges, name.Database, name.Name) {
		err = s.tableDenied(name, command)
	}
	return name, err
}

// claim checks the privileges on a name, and locks it.
func (s *statement) claim(name grammar.Name, mode engine.LockMode, privileges ...sql.PrivilegeType) (place, error) {
	name, err := s.require(name, privileges...)
	if err != nil {
		return place{}, err
	}
	return s.lock(name, mode)
}

// claimTable is claim for a table that must exist.
func (s *statement) claimTable(name grammar.Name, mode engine.LockMode, privileges ...sql.PrivilegeType) (place, error) {
	p, err := s.claim(name, mode, privileges...)
	if err == nil {
		err = p.needTable()
	}
	return p, err
}

func (s *statement) account() grammar.Account {
	return grammar.Account{User: s.ctx.Client().User, Host: s.ctx.Client().Address}
}

// definer resolves a DEFINER. Naming another account takes SUPER.
func (s *statement) definer(given grammar.Account) (grammar.Account, error) {
	if given == (grammar.Account{}) {
		return s.account(), nil
	}
	if given != s.account() && !s.privileges.Has(sql.PrivilegeType_Super) {
		return given, sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied; you need (at least one of) the SUPER privilege(s) for this operation")
	}
	return given, nil
}
