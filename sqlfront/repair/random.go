package repair

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// newRandom gives RAND(seed) MySQL's sequence. The library's starts again at every row.
func newRandom(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	if len(args) == 0 {
		return stockFunctions()["rand"].NewInstance(ctx, args)
	}
	return newCall(ctx, "rand", func(ctx *sql.Context, args []operand) (body, error) {
		const modulus = 1<<30 - 1
		var a, b uint64
		seeded, reseeds := false, readsRows(ctx, args[0].Expression)
		return lenient(types.Float64, args, func(v []value) (any, error) {
			if !seeded || reseeds {
				var seed uint32
				if v[0].v != nil {
					seed = uint32(v[0].integer())
				}
				a, b, seeded = uint64(seed*0x10001+55555555)%modulus, uint64(seed*0x10000001)%modulus, true
			}
			a = (3*a + b) % modulus
			b = (a + b + 33) % modulus
			return float64(a) / modulus, nil
		}), nil
	}, args...)
}
