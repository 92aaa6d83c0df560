package repair

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// jsonFunctions keep every digit of a number and every byte of a string, and read all of MySQL's paths.
var jsonFunctions = []function{
	{names: "json_array", most: many, define: building(arrayOf)},
	{names: "json_object", most: many, define: building(objectOf)},
	{names: "json_extract", least: 2, most: many, define: defineExtract},
	{names: "json_set", least: 3, most: many, define: defineEdit("json_set", edit{adds: true, replaces: true})},
	{names: "json_insert", least: 3, most: many, define: defineEdit("json_insert", edit{adds: true})},
	{names: "json_replace", least: 3, most: many, define: defineEdit("json_replace", edit{replaces: true})},
	{names: "json_array_append", least: 3, most: many, define: defineEdit("json_array_append", edit{appends: true})},
	{names: "json_array_insert", least: 3, most: many, define: defineEdit("json_array_insert", edit{adds: true, shifts: true})},
	{names: "json_remove", least: 2, most: many, define: defineEdit("json_remove", edit{drops: true})},
	{names: "json_keys", least: 1, most: 2, define: inspecting("json_keys", types.JSON, keysOf)},
	{names: "json_length", least: 1, most: 2, define: inspecting("json_length", types.Int64, lengthOf)},
	{names: "json_type", least: 1, most: 1, define: inspecting("json_type", jsonText, typeOfJSON)},
	{names: "json_depth", least: 1, most: 1, define: inspecting("json_depth", types.Int64, func(tree any) any { return int64(depthOf(tree)) })},
	{names: "json_contains_path", least: 3, most: many, define: returning(types.Int64, containsPath)},
	{names: "json_unquote", least: 1, most: 1, define: defineUnquote},
	{names: "json_quote", least: 1, most: 1, define: returning(jsonText, func(a []value) (any, error) {
		return string(catalog.AppendJSONString(nil, a[0].text())), nil
	})},
	{names: "json_valid", least: 1, most: 1, define: returning(types.Int64, func(a []value) (any, error) {
		_, err := a[0].document("", 1)
		return integerIf(err == nil), nil
	})},
}

var jsonText = types.CreateLongText(sql.Collation_utf8mb4_bin)

func integerIf(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func (v value) json() any { return scalar.JSON(v.ctx, v.v, v.typ) }

// document returns the tree of an argument that is JSON, or the text of a document.
func (v value) document(function string, argument int) (any, error) {
	if document, ok := v.v.(sql.JSONWrapper); ok {
		return scalar.Tree(v.ctx, document), nil
	}
	switch class := scalar.ClassOf(v.typ); {
	case class == scalar.Bytes:
		return nil, sqlerr.New(sqlerr.JSONFromBinary, "Cannot create a JSON value from a string with CHARACTER SET 'binary'.")
	case !class.IsString():
		return nil, sqlerr.New(sqlerr.InvalidJSONType,
			"Invalid data type for JSON data in argument %d to function %s; a JSON string or JSON type is required.", argument, function)
	}
	document, err := catalog.ParseJSON([]byte(v.text()))
	if errors.Is(err, catalog.ErrJSONTooDeep) {
		return nil, errTooDeep
	} else if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidJSONArgument, "Invalid JSON text in argument %d to function %s: \"%v\".", argument, function, err)
	}
	return document.Val, nil
}

var errTooDeep = sqlerr.New(sqlerr.JSONTooDeep, "The JSON document exceeds the maximum depth.")

func depthOf(tree any) (depth int) {
	switch tree := tree.(type) {
	case types.JsonArray:
		for _, child := range tree {
			depth = max(depth, depthOf(child))
		}
	case types.JsonObject:
		for _, child := range tree {
			depth = max(depth, depthOf(child))
		}
	}
	return depth + 1
}

func documentOf(tree any) (any, error) {
	if depthOf(tree) > catalog.MaxJSONDepth+1 {
		return nil, errTooDeep
	}
	return types.JSONDocument{Val: tree}, nil
}

func defineJSONCast(_ *sql.Context, args []operand) (body, error) {
	return strict(types.JSON, args, func(a []value) (any, error) {
		if args[0].class != scalar.String {
			return types.JSONDocument{Val: a[0].json()}, nil
		}
		tree, err := a[0].document("cast_as_json", 1)
		return types.JSONDocument{Val: tree}, err
	}), nil
}

func building(f func(a []value) (any, error)) definition {
	return func(_ *sql.Context, args []operand) (body, error) { return lenient(types.JSON, args, f), nil }
}

func arrayOf(a []value) (any, error) {
	array := make(types.JsonArray, len(a))
	for i, v := range a {
		array[i] = v.json()
	}
	return documentOf(array)
}

func objectOf(a []value) (any, error) {
	if len(a)%2 != 0 {
		return nil, sql.ErrInvalidArgumentNumber.New("json_object", "an even number of", len(a))
	}
	object := types.JsonObject{}
	for pair := range slices.Chunk(a, 2) {
		if pair[0].v == nil {
			return nil, sqlerr.New(sqlerr.JSONNullKey, "JSON documents may not contain NULL member names.")
		}
		object[scalar.JSON(pair[0].ctx, pair[0].text(), pair[0].typ).(string)] = pair[1].json()
	}
	return documentOf(object)
}

// pathCache keeps the path that an argument gave last, since it is nearly always the same.
type pathCache struct{ last atomic.Pointer[parsedPath] }

type parsedPath struct {
	text string
	path path
}

func (c *pathCache) parse(v value) (path, error) {
	text := v.text()
	if last := c.last.Load(); last != nil && last.text == text {
		return last.path, nil
	}
	p, err := parsePath(text)
	if err == nil {
		c.last.Store(&parsedPath{text, p})
	}
	return p, err
}

// single parses a path that must name one value.
func (c *pathCache) single(v value) (path, error) {
	p, err := c.parse(v)
	if p.matchesMany() {
		return nil, sqlerr.New(sqlerr.JSONPathWildcard, "In this situation, path expressions may not contain the * and ** tokens or an array range.")
	}
	return p, err
}

func defineExtract(_ *sql.Context, args []operand) (body, error) {
	paths := make([]pathCache, len(args))
	return strict(types.JSON, args, func(a []value) (any, error) {
		tree, err := a[0].document("json_extract", 1)
		if err != nil {
			return nil, err
		}
		var found types.JsonArray
		listed := len(a) > 2
		for i := 1; i < len(a); i++ {
			p, err := paths[i].parse(a[i])
			if err != nil {
				return nil, err
			}
			found, listed = p.find(found, tree), listed || p.matchesMany()
		}
		switch {
		case len(found) == 0:
			return nil, nil
		case listed:
			return documentOf(found)
		}
		return types.JSONDocument{Val: found[0]}, nil
	}), nil
}

// defineEdit takes a document, and then paths, each with a value unless the edit drops.
func defineEdit(name string, e edit) definition {
	return func(_ *sql.Context, args []operand) (body, error) {
		step, paths := 2, make([]pathCache, len(args))
		if e.drops {
			step = 1
		} else if len(args)%2 == 0 {
			return body{}, sql.ErrInvalidArgumentNumber.New(name, "an odd number of", len(args))
		}
		return lenient(types.JSON, args, func(a []value) (any, error) {
			if a[0].v == nil {
				return nil, nil
			}
			tree, err := a[0].document(name, 1)
			if err != nil {
				return nil, err
			}
			for i, e := 1, e; i < len(a); i += step {
				if a[i].v == nil {
					return nil, nil
				}
				switch p, err := paths[i].single(a[i]); {
				case err != nil:
					return nil, err
				case e.drops && len(p) == 0:
					return nil, sqlerr.New(sqlerr.JSONPathIsRoot, "The path expression '$' is not allowed in this context.")
				case e.shifts && (len(p) == 0 || p[len(p)-1].kind != elementLeg):
					return nil, sqlerr.New(sqlerr.JSONPathNotElement, "A path expression is not a path to a cell in an array.")
				default:
					e.value = a[i+step-1].json()
					tree = p.apply(tree, e)
				}
			}
			return documentOf(tree)
		}), nil
	}
}

// inspecting defines a function of a document, or of the value at a path if one is given.
func inspecting(name string, typ sql.Type, f func(tree any) any) definition {
	return func(_ *sql.Context, args []operand) (body, error) {
		var paths pathCache
		return strict(typ, args, func(a []value) (any, error) {
			tree, found, err := paths.valueAt(name, a[0], a[1:])
			if !found {
				return nil, err
			}
			return f(tree), nil
		}), nil
	}
}

func (c *pathCache) valueAt(function string, document value, optionalPath []value) (tree any, found bool, err error) {
	if tree, err = document.document(function, 1); err != nil || len(optionalPath) == 0 {
		return tree, err == nil, err
	}
	p, err := c.single(optionalPath[0])
	if matches := p.find(nil, tree); err == nil && len(matches) > 0 {
		return matches[0], true, nil
	}
	return nil, false, err
}

func keysOf(tree any) any {
	object, ok := tree.(types.JsonObject)
	if !ok {
		return nil
	}
	keys := types.JsonArray{}
	for _, key := range catalog.JSONKeys(object) {
		keys = append(keys, key)
	}
	return types.JSONDocument{Val: keys}
}

func lengthOf(tree any) any {
	switch tree := tree.(type) {
	case types.JsonObject:
		return int64(len(tree))
	case types.JsonArray:
		return int64(len(tree))
	}
	return int64(1)
}

func typeOfJSON(tree any) any {
	switch tree := tree.(type) {
	case nil:
		return "NULL"
	case types.JsonObject:
		return "OBJECT"
	case types.JsonArray:
		return "ARRAY"
	case string:
		return "STRING"
	case bool:
		return "BOOLEAN"
	case uint64:
		return "UNSIGNED INTEGER"
	case *apd.Decimal:
		if tree.Exponent == -1 && scalar.DoubleOf(tree) == math.Trunc(scalar.DoubleOf(tree)) {
			return "DOUBLE"
		}
		return "DECIMAL"
	case float64:
		if !catalog.IsJSONInteger(tree) {
			return "DOUBLE"
		}
	}
	return "INTEGER"
}

func containsPath(a []value) (any, error) {
	tree, err := a[0].document("json_contains_path", 1)
	if err != nil {
		return nil, err
	}
	one := strings.EqualFold(a[1].text(), "one")
	if !one && !strings.EqualFold(a[1].text(), "all") {
		return nil, sqlerr.New(sqlerr.JSONOneOrAll, "The oneOrAll argument to json_contains_path may take these values: 'one' or 'all'.")
	}
	for _, v := range a[2:] {
		p, err := parsePath(v.text())
		if found := len(p.find(nil, tree)) > 0; err != nil || found == one {
			return integerIf(found), err
		}
	}
	return integerIf(!one), nil
}

func defineUnquote(_ *sql.Context, args []operand) (body, error) {
	return strict(jsonText, args, func(a []value) (any, error) {
		_, isJSON := a[0].v.(sql.JSONWrapper)
		if text, ok := a[0].json().(string); ok && isJSON {
			return text, nil
		}
		text := a[0].text()
		if len(text) < 2 || text[0] != '"' || text[len(text)-1] != '"' {
			return text, nil
		}
		return value{a[0].ctx, text, jsonText}.document("json_unquote", 1)
	}), nil
}
