package write

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/usage"
)

// This file reads the rows of a statement on t__cells as puts and deletes. batch.go applies them.

// putAll runs an INSERT or REPLACE, which mean the same here.
func (w *cellWriter) putAll(ctx *sql.Context, n *plan.InsertInto, from source) error {
	if n.Ignore || n.OnDupExprs.HasUpdates() {
		return sqlerr.Unsupported("IGNORE or ON DUPLICATE KEY UPDATE in a put, which always writes")
	}
	err := w.statement.eachInput(ctx, from, func(inputs []input) error {
		w.rowNumber++
		key, put, err := w.readPut(ctx, inputs)
		if err != nil {
			return err
		}
		w.statement.Affected++
		return w.queue(ctx, key, change{Put: put})
	})
	if err != nil {
		return err
	}
	return w.flush(ctx)
}

// rewrite runs an UPDATE on one version, as a put that replaces it.
func (w *cellWriter) rewrite(ctx *sql.Context, values sql.Row, assignments []assignment) (changed bool, err error) {
	w.rowNumber++
	inputs := w.inputsOf(values)
	own := inputs[len(w.table.Key):]
	key, address, err := w.readAddress(ctx, inputs)
	if err != nil {
		return false, err
	}
	before, err := w.findVersion(ctx, key, address, false)
	if before == nil {
		return false, err
	}
	own[valueColumn], own[bytesColumn], own[jsonColumn] = input{}, input{}, input{}
	for _, a := range assignments {
		if a.position <= VersionColumn {
			return false, sqlerr.Unsupported("changing a cell's key, family, qualifier or version (put the new cell and delete the old)")
		}
		value, err := a.value.Eval(ctx, values)
		if err != nil {
			return false, err
		}
		own[a.position] = input{value, a.value.Type(ctx)}
	}
	after := address
	if after.Value = before.Value; slices.ContainsFunc(assignments, func(a assignment) bool { return a.position != expiryColumn }) {
		after.Value, err = w.readValue(ctx, inputs, after.Column)
	}
	if err == nil {
		err = w.finishPut(ctx, inputs, &after)
	}
	if changed = !sameCell(before.Value, after.Value) || before.ExpiresAt != after.ExpiresAt; err != nil || !changed && !w.statement.Returning {
		return false, err
	}
	return changed, w.queue(ctx, key, change{Put: after, exists: true})
}

// erase deletes the version that a row of t__cells shows.
func (w *cellWriter) erase(ctx *sql.Context, values sql.Row) error {
	if values[len(w.table.Key)+VersionColumn] == nil { // made up by an outer join
		return nil
	}
	inputs := w.inputsOf(values)
	key, put, err := w.readAddress(ctx, inputs)
	if err != nil || w.table.Columns[put.Column].Generated != "" { // which follows its sources
		return err
	}
	if w.statement.Returning {
		w.statement.Returned = append(w.statement.Returned, values)
	}
	return w.queue(ctx, key, change{Put: put, exists: true, erases: true})
}

func (w *cellWriter) inputsOf(values sql.Row) []input {
	if w.schema == nil {
		for _, c := range CellsColumns(w.table) {
			w.schema = append(w.schema, c.Type.SQL())
		}
	}
	inputs := make([]input, len(w.schema))
	for i := range inputs {
		inputs[i] = input{values[i], w.schema[i]}
	}
	return inputs
}

// cellOf converts what a statement gives for one of the columns that t__cells has beside the key.
func (w *cellWriter) cellOf(ctx *sql.Context, inputs []input, column int) ([]byte, error) {
	given := inputs[len(w.table.Key)+column]
	if given.value == nil {
		return nil, nil
	}
	return columns.Store(ctx, &catalog.Column{Name: cellColumnNames[column], Type: cellTypes[column]}, given.value, given.typ, w.rowNumber, false)
}

// readAddress returns the row's key, and a put that names the cell and the version.
func (w *cellWriter) readAddress(ctx *sql.Context, inputs []input) (key engine.Row, put engine.Put, err error) {
	key = make(engine.Row, len(w.table.Columns))
	for i, part := range w.table.Key {
		position := w.table.Position(part.Column)
		if key[position], err = w.keyCell(ctx, position, inputs[i]); err != nil {
			return nil, put, err
		}
	}
	var address [VersionColumn + 1][]byte
	for column := range address {
		if address[column], err = w.cellOf(ctx, inputs, column); err != nil {
			return nil, put, err
		}
	}
	if version := address[VersionColumn]; version != nil {
		put.Version = new(catalog.Int(version))
	}
	if put.Column, err = w.findColumn(address[FamilyColumn], address[QualifierColumn]); err == nil && w.table.IsDynamic(put.Column) {
		put.Qualifier = string(address[QualifierColumn])
	}
	return key, put, err
}

func (w *cellWriter) keyCell(ctx *sql.Context, position int, given input) ([]byte, error) {
	switch c := &w.table.Columns[position]; {
	case given.typ == nil:
		return nil, sqlerr.New(sqlerr.NoDefault, "A put must give the key column '%s'", c.Name)
	case given.value == nil:
		return nil, sqlerr.Null(c.Name)
	}
	return w.store(ctx, position, given.value, given.typ)
}

// findColumn returns the position of the column that holds a cell. A declared one needs no family.
func (w *cellWriter) findColumn(familyName, qualifier []byte) (int, error) {
	t := w.table
	if qualifier == nil {
		return 0, sqlerr.Null(cellColumnNames[QualifierColumn])
	}
	position := t.PositionOf(string(qualifier))
	declared := position >= 0 && !t.IsDynamic(position)
	if familyName == nil && !declared {
		return 0, sqlerr.New(sqlerr.UnknownColumn, "Unknown column '%s' in table '%s'; a put to a dynamic family must give _family", qualifier, t.Name)
	}
	if familyName != nil {
		switch family := t.FamilyNamed(string(familyName)); {
		case family == nil:
			return 0, sqlerr.New(sqlerr.UnknownColumn, "Unknown family '%s' in table '%s'", familyName, t.Name)
		case family.Dynamic:
			return t.PositionOf(family.Name), nil
		case !declared || t.Columns[position].Family != family.ID:
			return 0, sqlerr.New(sqlerr.UnknownColumn, "Unknown column '%s' in family '%s' of table '%s'", qualifier, family.Name, t.Name)
		}
	}
	if t.InKey(t.Columns[position].ID) {
		return 0, sqlerr.New(sqlerr.WrongArguments, "Column '%s' is part of the row key, and has no cells", qualifier)
	}
	return position, nil
}

func (w *cellWriter) readPut(ctx *sql.Context, inputs []input) (engine.Row, engine.Put, error) {
	key, put, err := w.readAddress(ctx, inputs)
	if err == nil {
		put.Value, err = w.readValue(ctx, inputs, put.Column)
	}
	if err == nil {
		err = w.finishPut(ctx, inputs, &put)
	}
	return key, put, err
}

// finishPut reads the expiry of a put that has its value, and checks that the column may take both.
func (w *cellWriter) finishPut(ctx *sql.Context, inputs []input, put *engine.Put) error {
	switch c := &w.table.Columns[put.Column]; {
	case c.Generated != "":
		return sql.ErrGeneratedColumnValue.New(c.Name, w.table.Name)
	case put.Value == nil && !c.Nullable:
		return sqlerr.Null(c.Name)
	}
	expiry, err := w.cellOf(ctx, inputs, expiryColumn)
	if expiry == nil {
		return err
	}
	// Zero would mean never.
	if put.ExpiresAt = catalog.Int(expiry); put.ExpiresAt == 0 {
		put.ExpiresAt = -1
	}
	return w.allowExpiry(put.Column, put.Qualifier)
}

// readValue takes the most exact of the forms given. The others must agree, as those of a copied cell do.
func (w *cellWriter) readValue(ctx *sql.Context, inputs []input, position int) (value []byte, err error) {
	c := &w.table.Columns[position]
	for _, form := range []int{jsonColumn, bytesColumn, valueColumn} {
		given, err := w.cellOf(ctx, inputs, form)
		switch {
		case given == nil:
		case value != nil:
			if text, _ := columns.Text(ctx, &c.Type, value); !bytes.Equal(text, given) {
				err = sqlerr.New(sqlerr.WrongArguments, "_value, _bytes and _json differ at row %d: give one of them", w.rowNumber)
			}
		case form != jsonColumn:
			value, err = columns.FromText(ctx, c, given, w.table.IsDynamic(position))
		default:
			// Read as a cell, a document keeps the digits of its decimals.
			var document any
			if document, err = cellTypes[jsonColumn].Value(given); err == nil {
				value, err = columns.FromJSON(ctx, c, document)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return value, nil
}

// allowExpiry refuses to let a cell vanish from under a rule that was checked with it there.
func (w *cellWriter) allowExpiry(position int, qualifier string) error {
	if w.ruled == nil {
		w.ruled = usage.New(nil)
		if err := addRules(w.ruled, w.table); err != nil {
			return err
		}
	}
	c := &w.table.Columns[position]
	if !w.table.IsDynamic(position) {
		qualifier = ""
	}
	keys, observed := w.ruled.Keys(w.table.Name, c.Name)
	if observed && (len(keys) == 0 || !w.table.IsDynamic(position) || slices.Contains(keys, qualifier)) {
		return sqlerr.New(sqlerr.WrongArguments, "_expires_at could empty '%s', which a generated column or a check reads: expire rows instead",
			strings.TrimSuffix(c.Name+"."+qualifier, "."))
	}
	return nil
}

// AllowStoredExpiry holds the cells that a table already has to its generated columns and checks, as puts are.
func (w *Writer) AllowStoredExpiry(ctx *sql.Context) error {
	if !w.session.Txn.CellsExpire(w.table) {
		return nil
	}
	cells := &cellWriter{Writer: w}
	for cursor := w.session.Txn.ScanCells(w.table, engine.Scan{Unordered: true}, engine.CellFilter{}); ; {
		cell, err := cursor.Next(ctx)
		if cell != nil && cell.ExpiresAt != 0 {
			err = cells.allowExpiry(cell.Position, cell.Qualifier)
		}
		if cell == nil || err != nil {
			return err
		}
	}
}
