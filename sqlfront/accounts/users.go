package accounts

import (
	"cmp"
	"net/netip"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/grammar"
	"cellar/sqlfront/wire"
)

const (
	maxUserLength = 32
	maxHostLength = 255
)

func (c *change) createUsers(s *ast.CreateUser) error {
	if err := cmp.Or(c.requireAny(sql.PrivilegeType_CreateUser), checkUserOptions(s)); err != nil {
		return err
	}
	for _, user := range s.Users {
		if user.Auth2 != nil || user.Auth3 != nil || user.AuthInitial != nil {
			return errUnsupported("multi-factor authentication")
		}
		secret, err := newSecret(cmp.Or(user.Auth1, &ast.Authentication{}), wire.CachingSHA2Password)
		if err != nil {
			return err
		}
		created := &account{name: nameOf(user.AccountName), Secret: secret, Locked: s.Locked, RequireTLS: s.TLSOptions != nil && s.TLSOptions.SSL}
		if len(secret.Hash) == 0 {
			c.ctx.Warn(errBadPassword.Num, "%s cannot log in until it has a password", created.name)
		}
		if err := c.add("CREATE USER", created, s.IfNotExists); err != nil {
			return err
		}
	}
	return nil
}

// checkUserOptions refuses the clauses of CREATE USER that would not be enforced.
func checkUserOptions(s *ast.CreateUser) error {
	passwords, limits := cmp.Or(s.PasswordOptions, &ast.PasswordOptions{}), cmp.Or(s.AccountLimits, &ast.AccountLimits{})
	switch {
	case len(s.DefaultRoles) > 0:
		return errUnsupported("DEFAULT ROLE")
	case s.Attribute != "":
		return errUnsupported("comments and attributes of users")
	case s.TLSOptions != nil && *s.TLSOptions != ast.TLSOptions{SSL: s.TLSOptions.SSL}:
		return errUnsupported("REQUIRE X509, ISSUER, SUBJECT or CIPHER")
	case anySet(passwords.ExpirationTime, passwords.History, passwords.ReuseInterval, passwords.FailedAttempts, passwords.LockTime):
		return errUnsupported("password expiry, history and lockout")
	case anySet(limits.MaxQueriesPerHour, limits.MaxUpdatesPerHour, limits.MaxConnectionsPerHour, limits.MaxUserConnections):
		return errUnsupported("resource limits of users")
	}
	return nil
}

// anySet reports whether any option has a value other than 0, which turns it off.
func anySet(options ...*ast.SQLVal) bool {
	for _, option := range options {
		if option != nil && string(option.Val) != "0" {
			return true
		}
	}
	return false
}

func newSecret(auth *ast.Authentication, defaultPlugin string) (*secret, error) {
	switch plugin := cmp.Or(strings.ToLower(auth.Plugin), defaultPlugin); {
	case plugin != wire.CachingSHA2Password && plugin != wire.NativePassword:
		return nil, mysql.NewSQLError(1524, "HY000", "Plugin '%s' is not loaded", auth.Plugin)
	case auth.RandomPassword:
		return nil, errUnsupported("RANDOM PASSWORD")
	case len(auth.Password) > wire.MaxPasswordBytes:
		return nil, errBadPassword
	case auth.Password != "":
		return hashPassword(plugin, auth.Password)
	case auth.Identity != "":
		return importHash(plugin, auth.Identity)
	default:
		return &secret{Plugin: plugin}, nil
	}
}

func (c *change) add(operation string, a *account, ifNotExists bool) error {
	if err := checkName(a.name); err != nil {
		return err
	}
	if c.find(a.name) != nil {
		return c.tolerate(ifNotExists, errOperationFailed(operation, a.name))
	}
	c.Accounts = append(c.Accounts, a)
	return nil
}

func checkName(n name) error {
	_, notNetwork := netip.ParsePrefix(n.Host)
	switch {
	case n.User == "":
		return errUnsupported("anonymous users")
	case !utf8.ValidString(n.User) || !utf8.ValidString(n.Host):
		return mysql.NewSQLError(1300, "HY000", "Invalid utf8mb4 character string: %q", n)
	case utf8.RuneCountInString(n.User) > maxUserLength:
		return errTooLong(n.User, "user name", maxUserLength)
	case len(n.Host) > maxHostLength:
		return errTooLong(n.Host, "host name", maxHostLength)
	case strings.Contains(n.Host, "/") && notNetwork != nil:
		return errUnsupported("a netmask in a host; write it as in 10.0.0.0/8")
	}
	return nil
}

func (c *change) alterUsers(s *grammar.AlterUsers) error {
	for _, user := range s.Users {
		target, auth := c.caller, user.Authentication
		if user.User != "" {
			target = nameOf(ast.AccountName{Name: user.User, Host: user.Host})
		}
		ownPassword := target == c.caller && auth != nil && auth.Plugin == "" && s.Locked == nil && s.RequireTLS == nil
		if err := c.requireAny(sql.PrivilegeType_CreateUser); err != nil && !ownPassword {
			return err
		}
		var err error
		if a := c.find(target); a == nil {
			err = c.tolerate(s.IfExists, errOperationFailed("ALTER USER", target))
		} else {
			a.Locked, a.RequireTLS = *cmp.Or(s.Locked, &a.Locked), *cmp.Or(s.RequireTLS, &a.RequireTLS)
			err = a.setPassword(auth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// setPassword does nothing for nil.
func (a *account) setPassword(auth *ast.Authentication) (err error) {
	if auth == nil {
		return nil
	}
	if a.Secret, err = newSecret(auth, a.Secret.Plugin); err == nil && len(a.Secret.Hash) == 0 {
		return errBadPassword // It would lock the user out.
	}
	return err
}

func (c *change) renameUsers(s *ast.RenameUser) error {
	if err := c.requireAny(sql.PrivilegeType_CreateUser); err != nil {
		return err
	}
	for _, rename := range s.Accounts {
		from, to := nameOf(rename.From), nameOf(rename.To)
		if err := checkName(to); err != nil {
			return err
		}
		a := c.find(from)
		if a == nil || c.find(to) != nil {
			return errOperationFailed("RENAME USER", from)
		}
		a.name = to
		for _, holder := range c.Accounts {
			for i := range holder.Roles {
				if holder.Roles[i].name == from {
					holder.Roles[i].name = to
				}
			}
		}
	}
	return nil
}

func (c *change) dropUsers(s *ast.DropUser) error {
	if err := c.requireAny(sql.PrivilegeType_CreateUser); err != nil {
		return err
	}
	return c.drop("DROP USER", s.AccountNames, s.IfExists)
}

func (c *change) drop(operation string, names []ast.AccountName, ifExists bool) error {
	for _, n := range names {
		if c.find(nameOf(n)) != nil {
			c.remove(nameOf(n))
		} else if err := c.tolerate(ifExists, errOperationFailed(operation, nameOf(n))); err != nil {
			return err
		}
	}
	return nil
}
