// Package programs interprets the bodies of triggers and procedures: variables, control flow, cursors
// and handlers. Their SQL statements go to a Runner, and are planned afresh each time with the
// variables' values in place.
//
// go-mysql-server's interpreters are not used. They miss variables in many clauses, forget INTO after
// one pass of a loop, and cannot fire a trigger for REPLACE, an upsert or a put.
package programs

import (
	"errors"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

// Runner runs the SQL statements of a program. A statement that fails leaves nothing behind.
type Runner interface {
	// Execute runs any statement. Its rows go to the client.
	Execute(ctx *sql.Context, statement ast.Statement) error
	// Select runs a query and returns its rows.
	Select(ctx *sql.Context, query ast.SelectStatement) (sql.Schema, []sql.Row, error)
	// MayCall fails unless the session may run the procedure.
	MayCall(ctx *sql.Context, database, procedure string) error
}

// program is one trigger or one call of a procedure.
type program struct {
	runner Runner
	scope  *scope
	// bound holds the statements whose variables have been replaced.
	bound map[ast.Statement]bool
	// queries holds, by where it stands in the tree, the SELECT that evaluates each expression.
	queries map[*ast.Expr]*ast.Select
	// caught is the condition that the running handler was called for.
	caught error
}

func newProgram(runner Runner) *program {
	return &program{
		runner: runner, scope: newScope(nil),
		bound: map[ast.Statement]bool{}, queries: map[*ast.Expr]*ast.Select{},
	}
}

func parse(d catalog.Definition) (*grammar.Statement, error) {
	// The stored text has its strings spelled with backslash escapes, whatever the mode was.
	mode := grammar.ModeOf(sql.NewSqlModeFromString(d.SQLMode))
	mode.NoBackslashEscapes = false
	return grammar.Parse(d.Statement, mode)
}

// jump unwinds to a label, or for an EXIT handler to the end of the block that declared it.
type jump struct {
	label   string
	iterate bool
	block   *scope
}

func (j *jump) Error() string { return "no matching label: " + j.label }

func (p *program) runAll(ctx *sql.Context, statements ast.Statements) error {
	for _, statement := range statements {
		if err := p.run(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// run runs a statement, and the handler of any condition that it raises.
func (p *program) run(ctx *sql.Context, statement ast.Statement) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return p.handle(ctx, p.step(ctx, statement))
}

func (p *program) step(ctx *sql.Context, statement ast.Statement) error {
	switch s := statement.(type) {
	case *ast.BeginEndBlock:
		return p.block(ctx, s)
	case *ast.Declare:
		return p.declare(ctx, s)
	case *ast.Set:
		return p.set(ctx, s)
	case *ast.IfStatement:
		return p.branch(ctx, s)
	case *ast.CaseStatement:
		return p.choose(ctx, s)
	case *ast.Loop:
		return p.loop(ctx, s.Label, nil, s.Statements, nil)
	case *ast.While:
		return p.loop(ctx, s.Label, &s.Condition, s.Statements, nil)
	case *ast.Repeat:
		return p.loop(ctx, s.Label, nil, s.Statements, &s.Condition)
	case *ast.Leave:
		return &jump{label: s.Label}
	case *ast.Iterate:
		return &jump{label: s.Label, iterate: true}
	case *ast.OpenCursor, *ast.FetchCursor, *ast.CloseCursor:
		return p.useCursor(ctx, s)
	case *ast.Signal:
		return p.signal(ctx, s, nil)
	case *ast.Resignal:
		if p.caught == nil {
			return sqlerr.New(sqlerr.ResignalOutsideHandler, "RESIGNAL when handler not active")
		}
		return p.signal(ctx, &s.Signal, p.caught)
	case *ast.Call:
		return p.call(ctx, s)
	case ast.SelectStatement:
		if s.GetInto() != nil && len(s.GetInto().Variables) > 0 {
			return p.selectInto(ctx, s)
		}
	}
	p.bind(statement)
	return p.runner.Execute(ctx, statement)
}

func (p *program) block(ctx *sql.Context, block *ast.BeginEndBlock) error {
	own := newScope(p.scope)
	p.scope = own
	err := p.runAll(ctx, block.Statements)
	p.scope = own.outer
	if j, ok := errors.AsType[*jump](err); ok && (j.block == own || j.block == nil && strings.EqualFold(j.label, block.Label)) {
		return nil
	}
	return err
}

func (p *program) declare(ctx *sql.Context, d *ast.Declare) error {
	switch {
	case d.Condition != nil:
		p.scope.conditions[strings.ToLower(d.Condition.Name)] = d.Condition
	case d.Cursor != nil:
		p.scope.cursors[strings.ToLower(d.Cursor.Name)] = &cursor{query: d.Cursor.SelectStmt, scope: p.scope}
	case d.Handler != nil:
		p.scope.handlers = append(p.scope.handlers, d.Handler)
	default:
		return p.declareVariables(ctx, d.Variables)
	}
	return nil
}

func (p *program) declareVariables(ctx *sql.Context, d *ast.DeclareVariables) error {
	var initial value
	if d.VarType.Default != nil {
		var err error
		if initial, err = p.evaluate(ctx, &d.VarType.Default); err != nil {
			return err
		}
	}
	for _, name := range d.Names {
		v, err := newVariable(name.String(), &d.VarType)
		if err != nil {
			return err
		}
		if err := v.set(ctx, initial); err != nil {
			return err
		}
		p.scope.variables[name.Lowered()] = v
	}
	return nil
}

func (p *program) set(ctx *sql.Context, s *ast.Set) error {
	for _, assignment := range s.Exprs {
		v, ok := p.scope.variable(nameOf(assignment.Name))
		if !ok || assignment.Scope != ast.SetScope_None {
			single := &ast.Set{Exprs: ast.SetVarExprs{assignment}}
			p.bind(single)
			delete(p.bound, single)
			if err := p.runner.Execute(ctx, single); err != nil {
				return err
			}
			continue
		}
		result, err := p.evaluate(ctx, &assignment.Expr)
		if err != nil {
			return err
		}
		if err := v.set(ctx, result); err != nil {
			return err
		}
	}
	return nil
}

func (p *program) evaluate(ctx *sql.Context, e *ast.Expr) (value, error) {
	return p.evaluateAs(ctx, e, *e)
}

// evaluateAs evaluates e, which is the same for every call with that site.
func (p *program) evaluateAs(ctx *sql.Context, site *ast.Expr, e ast.Expr) (value, error) {
	query := p.queries[site]
	if query == nil {
		query = &ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: e, As: ast.NewColIdent("value")}}, Limit: &ast.Limit{Rowcount: ast.NewIntVal([]byte("1"))}}
		p.queries[site] = query
		p.bind(query)
	}
	schema, rows, err := p.runner.Select(ctx, query)
	if err != nil {
		return value{}, err
	}
	return value{rows[0][0], schema[0].Type}, nil
}

// holds reports whether the condition e is true.
func (p *program) holds(ctx *sql.Context, site *ast.Expr, e ast.Expr) (bool, error) {
	result, err := p.evaluateAs(ctx, site, &ast.IsExpr{Operator: ast.IsTrueStr, Expr: &ast.ParenExpr{Expr: e}})
	if err != nil {
		return false, err
	}
	return sql.ConvertToBool(ctx, result.of)
}

func (p *program) branch(ctx *sql.Context, s *ast.IfStatement) error {
	for i := range s.Conditions {
		arm := &s.Conditions[i]
		if taken, err := p.holds(ctx, &arm.Expr, arm.Expr); err != nil {
			return err
		} else if taken {
			return p.runAll(ctx, arm.Statements)
		}
	}
	return p.runAll(ctx, s.Else)
}

func (p *program) choose(ctx *sql.Context, s *ast.CaseStatement) error {
	// One CASE expression finds the arm, so that the operand is evaluated once.
	number := &ast.CaseExpr{Expr: s.Expr, Else: ast.NewIntVal([]byte("-1"))}
	for i, arm := range s.Cases {
		number.Whens = append(number.Whens, &ast.When{Cond: arm.Case, Val: ast.NewIntVal([]byte(strconv.Itoa(i)))})
	}
	result, err := p.evaluateAs(ctx, &s.Expr, number)
	if err != nil {
		return err
	}
	switch arm := integerOf(ctx, result); {
	case arm >= 0:
		return p.runAll(ctx, s.Cases[arm].Statements)
	case len(s.Else) == 0:
		return sqlerr.New(sqlerr.CaseNotFound, "Case not found for CASE statement")
	}
	return p.runAll(ctx, s.Else)
}

func integerOf(ctx *sql.Context, v value) int {
	converted, _, _ := types.Int64.Convert(ctx, v.of)
	n, _ := converted.(int64)
	return int(n)
}

// loop runs body while one condition holds and until the other does. Either may be nil.
func (p *program) loop(ctx *sql.Context, label string, while *ast.Expr, body ast.Statements, until *ast.Expr) error {
	for {
		if while != nil {
			if again, err := p.holds(ctx, while, *while); !again {
				return err
			}
		}
		err := p.runAll(ctx, body)
		j, jumped := errors.AsType[*jump](err)
		switch {
		case jumped && j.block == nil && strings.EqualFold(j.label, label):
			if !j.iterate {
				return nil
			}
		case err != nil:
			return err
		case until != nil:
			if done, err := p.holds(ctx, until, *until); done || err != nil {
				return err
			}
		}
	}
}
