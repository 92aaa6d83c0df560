package programs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
)

// Run runs a CALL or a SIGNAL that the client sent.
func Run(ctx *sql.Context, runner Runner, statement ast.Statement) error {
	return newProgram(runner).run(ctx, statement)
}

// frame is a running program, kept in the context of its statements.
type frame struct {
	caller *frame
	// name is that of a procedure, and table is the one that a trigger fired for.
	name  string
	table *catalog.Table
}

type frameKey struct{}

func anyFrame(ctx context.Context, matches func(*frame) bool) bool {
	f, _ := ctx.Value(frameKey{}).(*frame)
	for f != nil && !matches(f) {
		f = f.caller
	}
	return f != nil
}

// InTrigger reports whether ctx is that of a statement which a trigger runs, itself or by a CALL.
func InTrigger(ctx context.Context) bool {
	return anyFrame(ctx, func(f *frame) bool { return f.table != nil })
}

// FiredFor reports whether a trigger of t is running, in which case t must not be written.
func FiredFor(ctx context.Context, t *catalog.Table) bool {
	return anyFrame(ctx, func(f *frame) bool { return f.table != nil && f.table.ID == t.ID })
}

// enter runs body in its own database, and with its definer's privileges if it has one.
func (p *program) enter(ctx *sql.Context, f frame, database string, definer grammar.Account, body ast.Statement) error {
	f.caller, _ = ctx.Value(frameKey{}).(*frame)
	defer session.Of(ctx).Impersonate(database, definer)()
	return p.run(ctx.WithContext(context.WithValue(ctx.Context, frameKey{}, &f)), body)
}

func (p *program) call(ctx *sql.Context, call *ast.Call) error {
	database, definition, err := p.findProcedure(ctx, call.ProcName)
	if err != nil {
		return err
	}
	create, err := parse(definition)
	if err != nil {
		return err
	}
	spec, name := create.AST.(*ast.DDL).ProcedureSpec, database+"."+definition.Name
	if anyFrame(ctx, func(f *frame) bool { return f.name == name }) {
		return sqlerr.New(sqlerr.RecursionLimit, "Recursive limit 0 (as set by the max_sp_recursion_depth variable) was exceeded for routine %s", definition.Name)
	}
	if len(call.Params) != len(spec.Params) {
		return sqlerr.New(sqlerr.ArgumentCount, "Incorrect number of arguments for PROCEDURE %s; expected %d, got %d", name, len(spec.Params), len(call.Params))
	}
	callee := newProgram(p.runner)
	if err := p.passArguments(ctx, name, call, spec, callee); err != nil {
		return err
	}
	definer := create.Schema.(*grammar.Procedure).Definer
	if slices.ContainsFunc(spec.Characteristics, func(c ast.Characteristic) bool { return c.Type == ast.CharacteristicValue_SqlSecurityInvoker }) {
		definer = grammar.Account{}
	}
	if err := callee.enter(ctx, frame{name: name}, database, definer, spec.Body); err != nil {
		return err
	}
	for i, parameter := range spec.Params {
		if parameter.Direction == ast.ProcedureParamDirection_In {
			continue
		}
		result, err := callee.scope.variables[strings.ToLower(parameter.Name)].get(ctx)
		if err != nil {
			return err
		}
		if err := p.assign(ctx, nameOf(call.Params[i].(*ast.ColName)), result); err != nil {
			return err
		}
	}
	return nil
}

func (p *program) findProcedure(ctx *sql.Context, name ast.ProcedureName) (string, catalog.Definition, error) {
	database := cmp.Or(name.Qualifier.String(), ctx.GetCurrentDatabase())
	if database == "" {
		return "", catalog.Definition{}, sql.ErrNoDatabaseSelected.New()
	}
	if err := p.runner.MayCall(ctx, database, name.Name.String()); err != nil {
		return "", catalog.Definition{}, err
	}
	if d := session.Of(ctx).Txn.Catalog().Database(database); d != nil {
		for _, procedure := range d.Procedures {
			if name.Name.EqualString(procedure.Name) {
				return d.Name, procedure, nil
			}
		}
	}
	return "", catalog.Definition{}, sqlerr.New(sqlerr.DoesNotExist, "PROCEDURE %s.%s does not exist", database, name.Name.String())
}

func (p *program) passArguments(ctx *sql.Context, name string, call *ast.Call, spec *ast.ProcedureSpec, callee *program) error {
	for i, parameter := range spec.Params {
		v, err := newVariable(parameter.Name, &parameter.Type)
		if err != nil {
			return err
		}
		callee.scope.variables[strings.ToLower(parameter.Name)] = v
		if _, named := call.Params[i].(*ast.ColName); !named && parameter.Direction != ast.ProcedureParamDirection_In {
			return sqlerr.New(sqlerr.ArgumentNotVariable, "OUT or INOUT argument %d for routine %s is not a variable or NEW pseudo-variable in BEFORE trigger", i+1, name)
		}
		if parameter.Direction == ast.ProcedureParamDirection_Out {
			continue
		}
		argument, err := p.evaluate(ctx, &call.Params[i])
		if err != nil {
			return err
		}
		if err := v.set(ctx, argument); err != nil {
			return err
		}
	}
	return nil
}
