// Package accounts keeps users, roles, passwords and grants. It checks logins for the wire, runs
// the statements that change accounts, and mirrors the result into go-mysql-server's mysql
// database, which enforces the privileges and must be treated as read-only.
//
// A statement changes all of its accounts or none, and takes effect only once it is stored. The
// library's own account statements are not used: they are not atomic, let any user alter any
// other, act on accounts of other hosts, and lose grants when reloaded.
package accounts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"cellar/sqlfront/wire"
)

// settingName is where the accounts are stored, as a JSON roster.
const settingName = "accounts"

// Root is the account that the first start makes, with every privilege.
var Root = wire.Account{User: "root", Host: "%"}

// Store keeps named values durably. A value that was never put is empty.
type Store interface {
	Setting(name string) ([]byte, error)
	PutSetting(ctx context.Context, name string, value []byte) error
}

// Accounts is a server's set of accounts. It is safe for concurrent use.
type Accounts struct {
	db      *mysql_db.MySQLDb
	store   Store
	current atomic.Pointer[roster] // never changed once published
	version atomic.Uint64
	changes sync.Mutex
}

// Exist reports whether the store has accounts, in which case Open ignores its root password.
func Exist(store Store) (bool, error) {
	stored, err := store.Setting(settingName)
	return len(stored) > 0, err
}

// Open loads the stored accounts, or else creates Root with the given password. It turns on db's
// privilege checks.
func Open(ctx context.Context, db *mysql_db.MySQLDb, store Store, rootPassword string) (*Accounts, error) {
	a := &Accounts{db: db, store: store}
	db.SetEnabled(true)
	db.SetPersister(&mysql_db.NoopPersister{}) // FLUSH PRIVILEGES calls it.
	stored, err := store.Setting(settingName)
	if err != nil {
		return nil, fmt.Errorf("loading the accounts: %w", err)
	}
	if len(stored) == 0 {
		return a, a.createRoot(ctx, rootPassword)
	}
	var loaded roster
	if err := json.Unmarshal(stored, &loaded); err != nil {
		return nil, fmt.Errorf("loading the accounts: %w", err)
	}
	a.publish(&loaded)
	return a, nil
}

// Version is a number that rises with every change to an account or a grant. A privilege check
// holds for as long as the version read before it stays current. It costs one atomic load.
func (a *Accounts) Version() uint64 { return a.version.Load() }

func (a *Accounts) createRoot(ctx context.Context, password string) error {
	if password == "" || len(password) > wire.MaxPasswordBytes {
		return errors.New("root's password must have 1 to 256 bytes")
	}
	secret, err := hashPassword(wire.CachingSHA2Password, password)
	if err != nil {
		return err
	}
	root := &account{name: name(Root), Secret: secret}
	for _, privilege := range append(everything.privileges(), sql.PrivilegeType_GrantOption) {
		root.grant(everything, privilege)
	}
	return a.commit(ctx, &roster{Accounts: []*account{root}})
}

func (a *Accounts) commit(ctx context.Context, next *roster) error {
	next.sort()
	encoded, err := json.Marshal(next)
	if err != nil {
		return err
	}
	// An abandoned write could still land, and would then take effect only at the next start.
	if err := a.store.PutSetting(context.WithoutCancel(ctx), settingName, encoded); err != nil {
		return fmt.Errorf("storing the accounts: %w", err)
	}
	a.publish(next)
	return nil
}

func (a *Accounts) publish(next *roster) {
	mirror(next, a.db)
	a.current.Store(next)
	a.version.Add(1)
}
