package ddl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/describe"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

// definition returns a stored object that is to be read as the session reads text now.
func (s *statement) definition(name, text string) catalog.Definition {
	// grammar has resolved the escapes already.
	value, _ := s.ctx.GetSessionVariable(s.ctx, "sql_mode")
	sqlMode, _ := value.(string)
	modes := slices.DeleteFunc(strings.Split(sqlMode, ","), func(mode string) bool { return mode == "NO_BACKSLASH_ESCAPES" })
	slices.Sort(modes)
	return catalog.Definition{Name: name, Statement: text, SQLMode: strings.Join(modes, ","), CreatedAt: s.engine.Now().Unix()}
}

func (s *statement) mode() grammar.Mode {
	mode := grammar.ModeOf(sql.LoadSqlMode(s.ctx))
	mode.NoBackslashEscapes = false
	return mode
}

func (s *statement) defineView(n *grammar.View) error {
	privileges, replaces := []sql.PrivilegeType{sql.PrivilegeType_CreateView}, n.OrReplace || n.Alter
	if replaces {
		privileges = append(privileges, sql.PrivilegeType_Drop)
	}
	p, err := s.claim(n.View, engine.Exclusive, privileges...)
	switch {
	case err != nil:
		return err
	case replaces && p.table != nil:
		return p.isNot("VIEW")
	case n.Alter && p.view == nil:
		return p.missing()
	case !replaces || p.view == nil:
		if err := p.needFree(); err != nil {
			return s.excuse(n.IfNotExists && p.taken(), err)
		}
	}
	view := *n
	view.View = grammar.Name{Name: p.Name.Name}
	if n.Alter {
		old, err := describe.Parse[grammar.View](p.view)
		if err != nil {
			return err
		}
		view.Definer, view.Security = cmp.Or(view.Definer, old.Definer), cmp.Or(view.Security, old.Security)
	}
	if view.Definer, err = s.definer(view.Definer); err != nil {
		return err
	}
	if err := s.settleQuery(&view, p.database.Name); err != nil {
		return err
	}
	stored := s.definition(p.Name.Name, describe.CreateView(&view))
	stored.Query = view.Query
	if err := s.editDatabase(p.Database, func(d *catalog.Database) { d.Views = append(without(d.Views, stored.Name), stored) }); err != nil {
		return err
	}
	return s.requireNoCycle(p.Name)
}

// settleQuery checks a view's query, and fixes what it means: its columns, and its tables' databases.
func (s *statement) settleQuery(view *grammar.View, database string) error {
	query, err := grammar.ParseQuery(view.Query, s.mode())
	if err != nil {
		return err
	}
	if readsVariable(query) {
		return sqlerr.New(sqlerr.ViewVariable, "View's SELECT contains a variable or parameter")
	}
	schema, err := s.queries.Describe(s.ctx, query)
	if err != nil {
		return err
	}
	names, err := viewColumns(view.Columns, schema)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(names, schema, func(name string, c *sql.Column) bool { return name == c.Name }) {
		view.Columns = names
	}
	if view.Query, err = grammar.ExpandStars(view.Query, s.mode(), s.starColumns); err != nil {
		return err
	}
	// A view's query is read in the view's own database.
	if current := s.ctx.GetCurrentDatabase(); catalog.Fold(current) != catalog.Fold(database) {
		unqualified := view.Query
		if view.Query, err = grammar.QualifyTables(unqualified, s.mode(), current); view.Query != unqualified {
			view.Columns = names // A column may be named after its text.
		}
	}
	return err
}

func readsVariable(query ast.SelectStatement) (found bool) {
	grammar.Walk(query, func(node ast.SQLNode) {
		if column, ok := node.(*ast.ColName); ok && strings.HasPrefix(column.Name.String(), "@") {
			found = true
		}
	})
	return found
}

func (s *statement) starColumns(star ast.SelectStatement) ([]grammar.Name, error) {
	schema, err := s.queries.Describe(s.ctx, star)
	names := make([]grammar.Name, len(schema))
	for i, c := range schema {
		names[i] = grammar.Name{Database: c.Source, Name: c.Name}
	}
	return names, err
}

func viewColumns(declared []string, schema sql.Schema) ([]string, error) {
	if declared != nil && len(declared) != len(schema) {
		return nil, sqlerr.New(sqlerr.ViewColumnCount, "In definition of view, derived table or common table expression, "+
			"SELECT list and column names list have different column counts")
	}
	names, seen := make([]string, len(schema)), map[string]bool{}
	for i, c := range schema {
		if names[i] = c.Name; declared != nil {
			names[i] = declared[i]
		}
		if err := checkName(names[i], "column", sqlerr.BadColumnName); err != nil && declared != nil {
			return nil, err
		} else if err != nil {
			names[i] = "Name_exp_" + strconv.Itoa(i+1)
		}
		if seen[catalog.Fold(names[i])] {
			return nil, duplicateColumn(names[i])
		}
		seen[catalog.Fold(names[i])] = true
	}
	return names, nil
}

// requireNoCycle fails if a view reads itself, by way of any others.
func (s *statement) requireNoCycle(start grammar.Name) error {
	seen := map[*catalog.Definition]bool{}
	for pending := []grammar.Name{start}; len(pending) > 0; pending = pending[1:] {
		p := find(s.change.Catalog(), pending[0])
		if p.view == nil || seen[p.view] {
			continue
		}
		seen[p.view] = true
		query, err := grammar.ParseQuery(p.view.Query, describe.ModeOf(p.view))
		if err != nil {
			return err
		}
		for _, name := range grammar.Tables(query) {
			if name.Database = cmp.Or(name.Database, p.Database); sameName(name, start) {
				return sqlerr.New(sqlerr.ViewRecursion, "%s contains view recursion", start)
			}
			pending = append(pending, name)
		}
	}
	return nil
}
