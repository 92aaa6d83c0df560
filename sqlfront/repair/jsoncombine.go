package repair

import (
	"maps"
	"slices"

	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/sqlfront/scalar"
)

// combiningFunctions merge, compare and open documents, whatever kind of number those hold.
var combiningFunctions = []function{
	{names: "json_merge_patch", least: 2, most: many, define: merging("json_merge_patch", patch)},
	{names: "json_merge_preserve json_merge", least: 2, most: many, define: merging("json_merge_preserve", merge)},
	{names: "json_contains", least: 2, most: 3, define: returning(types.Int64, containsDocument)},
	{names: "json_overlaps", least: 2, most: 2, define: returning(types.Int64, overlaps)},
	{names: "json_value", least: 2, most: 2, define: inspecting("json_value", jsonText, func(tree any) any {
		if _, isString := tree.(string); isString || tree == nil {
			return tree
		}
		return scalar.Text(nil, types.JSONDocument{Val: tree}, nil)
	})},
}

func merging(name string, combine func(a, b any) any) definition {
	return returning(types.JSON, func(a []value) (any, error) {
		var merged any
		for i, v := range a {
			tree, err := v.document(name, i+1)
			if err != nil {
				return nil, err
			}
			if i > 0 {
				tree = combine(merged, tree)
			}
			merged = tree
		}
		return documentOf(merged)
	})
}

// patch follows RFC 7396.
func patch(target, changes any) any {
	members, ok := changes.(types.JsonObject)
	if !ok {
		return changes
	}
	object := types.JsonObject{}
	if old, ok := target.(types.JsonObject); ok {
		maps.Copy(object, old)
	}
	for key, member := range members {
		if object[key] = patch(object[key], member); member == nil {
			delete(object, key)
		}
	}
	return object
}

func merge(a, b any) any {
	left, isObject := a.(types.JsonObject)
	right, ok := b.(types.JsonObject)
	if !ok || !isObject {
		return append(slices.Clone(elementsOf(a)), elementsOf(b)...)
	}
	object := maps.Clone(left)
	for key, member := range right {
		if own, shared := left[key]; shared {
			member = merge(own, member)
		}
		object[key] = member
	}
	return object
}

// elementsOf takes any other value for an array of itself.
func elementsOf(tree any) types.JsonArray {
	if array, ok := tree.(types.JsonArray); ok {
		return array
	}
	return types.JsonArray{tree}
}

func sameJSON(a, b any) bool { return scalar.Comparator{As: scalar.Document}.Compare(a, b) == 0 }

func hasElement(tree, element any) bool {
	return slices.ContainsFunc(elementsOf(tree), func(own any) bool { return sameJSON(own, element) })
}

func isMember(a []value) (any, error) {
	tree, err := a[1].document("member of", 2)
	return hasElement(tree, a[0].json()), err
}

func overlaps(a []value) (any, error) {
	left, err := a[0].document("json_overlaps", 1)
	if err != nil {
		return nil, err
	}
	right, err := a[1].document("json_overlaps", 2)
	object, isObject := left.(types.JsonObject)
	if members, ok := right.(types.JsonObject); ok && isObject {
		for key, member := range members {
			if own, shared := object[key]; shared && sameJSON(own, member) {
				return int64(1), nil
			}
		}
		return int64(0), nil
	}
	return integerIf(slices.ContainsFunc(elementsOf(right), func(element any) bool { return hasElement(left, element) })), err
}

func containsDocument(a []value) (any, error) {
	candidate, err := a[1].document("json_contains", 2)
	if err != nil {
		return nil, err
	}
	target, found, err := new(pathCache).valueAt("json_contains", a[0], a[2:])
	if !found {
		return nil, err
	}
	return integerIf(contains(target, candidate)), nil
}

func contains(target, candidate any) bool {
	switch target := target.(type) {
	case types.JsonObject:
		members, ok := candidate.(types.JsonObject)
		for key, member := range members {
			if own, has := target[key]; !has || !contains(own, member) {
				return false
			}
		}
		return ok
	case types.JsonArray:
		return !slices.ContainsFunc(elementsOf(candidate), func(element any) bool {
			return !slices.ContainsFunc(target, func(own any) bool { return contains(own, element) })
		})
	}
	return sameJSON(target, candidate)
}
