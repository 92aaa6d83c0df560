package repair

import (
	"github.com/dolthub/go-mysql-server/sql"
	stock "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// ReleaseLock returns a RELEASE_LOCK that gives NULL for a lock that nobody holds. The library's
// gives 0 once the name has been used. The caller must keep its calls from being taken for constants.
func ReleaseLock(locks *sql.LockSubsystem) sql.Function {
	const name = "release_lock"
	release := returning(types.Int8, func(a []value) (any, error) {
		if state, _ := locks.GetLockState(a[0].text()); state != sql.LockInUse {
			return nil, nil
		}
		return stock.ReleaseLockFunc(a[0].ctx, locks, a[0].text())
	})
	return sql.FunctionN{Name: name, Fn: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		if len(args) != 1 {
			return nil, sql.ErrInvalidArgumentNumber.New(name, 1, len(args))
		}
		return newCall(ctx, name, release, args...)
	}}
}
