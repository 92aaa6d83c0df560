package repair

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"cellar/sqlfront/sqlerr"
)

// checkGrouping enforces ONLY_FULL_GROUP_BY on a plan that has just been bound. The library's check
// takes NOW() and variables for columns, and follows keys only in part.
func checkGrouping(ctx *sql.Context, root sql.Node) error {
	// A node is visited after those below it, so the last list of columns met over a grouping is the query's.
	lists := map[*plan.GroupBy]*plan.Project{}
	var orders []*plan.Sort
	_, err := rewriting{node: func(_ *sql.Context, node sql.Node) (sql.Node, error) {
		switch n := node.(type) {
		case *plan.Project:
			lists[groupingUnder(n)] = n
		case *plan.Sort:
			orders = append(orders, n)
		}
		return nil, nil
	}}.nodes(ctx, root)
	if delete(lists, nil); err != nil || len(lists) == 0 || !sql.LoadSqlMode(ctx).OnlyFullGroupBy() {
		return err
	}
	for group, list := range lists {
		d := dependenciesOf(ctx, group)
		if err := d.check(ctx, "SELECT list", list.Projections); err != nil {
			return err
		}
		for _, order := range orders {
			if groupingUnder(order) == group && len(group.GroupByExprs) > 0 {
				if err := d.check(ctx, "ORDER BY clause", order.Expressions()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func groupingUnder(node sql.Node) *plan.GroupBy {
	switch n := node.(type) {
	case *plan.Project, *plan.Sort, *plan.Having, *plan.Distinct:
		return groupingUnder(n.Children()[0])
	case *plan.GroupBy:
		return n
	}
	return nil
}

// dependencies knows which columns have one value in a group.
type dependencies struct {
	keys []string
	// columns are those of the query's own tables, and known those of them with one value.
	columns, known sql.ColSet
	rules          []dependency
}

// dependency says that some columns decide others.
type dependency struct{ given, decided sql.ColSet }

func unaliased(e sql.Expression) sql.Expression {
	if alias, ok := e.(*expression.Alias); ok {
		return unaliased(alias.Child)
	}
	return e
}

func dependenciesOf(ctx *sql.Context, group *plan.GroupBy) *dependencies {
	d := &dependencies{columns: tableColumns(group.Child)}
	for _, key := range group.GroupByExprs {
		if field, ok := unaliased(key).(*expression.GetField); ok {
			d.known.Add(field.Id())
		}
		d.keys = append(d.keys, strings.ToLower(unaliased(key).String()))
	}
	d.read(ctx, group.Child)
	for before := -1; d.known.Len() > before; {
		before = d.known.Len()
		for _, rule := range d.rules {
			if rule.given.Intersection(d.columns).SubsetOf(d.known) {
				d.known = d.known.Union(rule.decided)
			}
		}
	}
	return d
}

func (d *dependencies) read(ctx *sql.Context, node sql.Node) {
	switch n := node.(type) {
	case *plan.Filter:
		d.readEqualities(ctx, n.Expression)
	case *plan.JoinNode:
		d.readEqualities(ctx, n.Filter)
	case plan.TableIdNode:
		d.readTable(ctx, n)
		return
	}
	for _, child := range node.Children() {
		d.read(ctx, child)
	}
}

func (d *dependencies) readEqualities(ctx *sql.Context, condition sql.Expression) {
	for _, term := range expression.SplitConjunction(ctx, condition) {
		if op, left, right, ok := analyzer.IndexLeafChildren(term); ok && op == sql.IndexScanOpEq {
			for _, sides := range [][2]sql.Expression{{left, right}, {right, left}} {
				if field, ok := sides[0].(*expression.GetField); ok {
					d.rules = append(d.rules, dependency{fieldsOf(ctx, sides[1]), sql.NewColSet(field.Id())})
				}
			}
		}
	}
}

func fieldsOf(ctx *sql.Context, e sql.Expression) (ids sql.ColSet) {
	sql.Inspect(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		if field, ok := e.(*expression.GetField); ok {
			ids.Add(field.Id())
		}
		return true
	})
	return ids
}

func (d *dependencies) readTable(ctx *sql.Context, n plan.TableIdNode) {
	columns, schema := n.Columns(), n.Schema(ctx)
	source := sql.Node(n)
	if alias, ok := n.(*plan.TableAlias); ok {
		source = alias.Child
	}
	stored, ok := source.(*plan.ResolvedTable)
	if !ok {
		// The keys of a derived table are not followed: any of its columns is taken for one.
		columns.ForEach(func(id sql.ColumnId) { d.rules = append(d.rules, dependency{sql.NewColSet(id), columns}) })
		return
	}
	indexed, ok := stored.UnderlyingTable().(sql.IndexAddressable)
	if !ok {
		return
	}
	indexes, _ := indexed.GetIndexes(ctx) // Without them, less is allowed.
	first, _ := columns.Next(1)
	for _, index := range indexes {
		key, unique := sql.ColSet{}, index.IsUnique()
		for _, part := range index.Expressions() {
			at := schema.IndexOfColName(part[strings.LastIndexByte(part, '.')+1:])
			unique = unique && at >= 0 && !schema[at].Nullable
			key.Add(first + sql.ColumnId(max(at, 0)))
		}
		if unique {
			d.rules = append(d.rules, dependency{key, columns})
		}
	}
}

func (d *dependencies) check(ctx *sql.Context, clause string, expressions []sql.Expression) (err error) {
	for i, e := range expressions {
		sql.Inspect(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
			field, ok := e.(*expression.GetField)
			switch {
			case e == nil || err != nil || slices.Contains(d.keys, strings.ToLower(e.String())):
				return false
			case !ok || !d.columns.Contains(field.Id()) || d.known.Contains(field.Id()):
			case len(d.keys) == 0:
				err = sqlerr.New(sqlerr.MixedGrouping, "In aggregated query without GROUP BY, expression #%d of %s contains nonaggregated column '%s'; "+
					"this is incompatible with sql_mode=only_full_group_by", i+1, clause, qualified(field))
			default:
				err = sqlerr.New(sqlerr.NotInGroupBy, "Expression #%d of %s is not in GROUP BY clause and contains nonaggregated column '%s' which is not "+
					"functionally dependent on columns in GROUP BY clause; this is incompatible with sql_mode=only_full_group_by", i+1, clause, qualified(field))
			}
			return true
		})
	}
	return err
}

func qualified(field *expression.GetField) string {
	return strings.TrimPrefix(field.Database()+"."+field.String(), ".")
}
