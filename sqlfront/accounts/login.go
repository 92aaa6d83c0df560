package accounts

import (
	"strings"

	"github.com/dolthub/vitess/go/mysql"

	"cellar/sqlfront/wire"
)

// nobody stands in for an unknown user. Its hash takes as long to check as a real one, and holds
// characters that no digest has.
var nobody = &account{Locked: true, Secret: &secret{
	Plugin: wire.CachingSHA2Password,
	Hash:   []byte("$A$005$" + strings.Repeat("-", sha2HashSize-sha2SaltAt)),
}}

// Credential implements wire.Authenticator. Only the most specific account that matches is tried.
func (a *Accounts) Credential(user, host string) wire.Credential {
	for _, candidate := range a.current.Load().Accounts {
		if candidate.User == user && hostMatches(candidate.Host, host) {
			return &credential{accounts: a, account: candidate, client: name{user, host}}
		}
	}
	return &credential{accounts: a, account: nobody, client: name{user, host}}
}

type credential struct {
	accounts *Accounts
	account  *account
	client   name
}

func (c *credential) Plugin() string { return c.account.Secret.Plugin }

func (c *credential) CheckScramble(nonce, reply []byte) bool {
	return c.account.Secret.checkScramble(nonce, reply)
}

func (c *credential) CheckPassword(password []byte) bool {
	return c.account.Secret.checkPassword(password)
}

func (c *credential) Admit(secure bool) (wire.Account, error) {
	// The account may have changed while the client was answering.
	now := c.accounts.current.Load().find(c.account.name)
	switch {
	case now == nil, now.Secret != c.account.Secret, now.RequireTLS && !secure:
		return wire.Account{}, mysql.NewSQLError(1045, "28000", "Access denied for user %s (using password: YES)", c.client)
	case now.Locked:
		return wire.Account{}, mysql.NewSQLError(3118, "HY000", "Access denied for user %s. Account is locked.", c.client)
	}
	return wire.Account(now.name), nil
}
