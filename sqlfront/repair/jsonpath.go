package repair

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/sqlerr"
)

// path is a JSON path after its $.
type path []leg

type legKind uint8

const (
	memberLeg legKind = iota
	elementLeg
	// The rest may match many values.
	allMembersLeg
	rangeLeg
	descentLeg
)

type leg struct {
	kind legKind
	key  string
	// from and to are positions in an array. A negative one counts from the end, where -1 is the last.
	from, to int
}

const positionPattern = `\s*(\d+|last(?:\s*-\s*\d+)?)\s*`

var legPattern = regexp.MustCompile(`^\s*(?:(\*\*)|\.\s*(\*|"(?:[^"\\]|\\.)*"|[\pL$_][\pL\pN\pM$_]*)|\[(?:\s*(\*)\s*|` +
	positionPattern + `(?:\sto\s` + positionPattern + `)?)\])`)

func parsePath(text string) (path, error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "$")
	var p path
	for ok && rest != "" && len(p) <= catalog.MaxJSONDepth {
		match := legPattern.FindStringSubmatch(rest)
		if ok = match != nil; !ok {
			break
		}
		var l leg
		switch descent, member, anyElement, from, to := match[1], match[2], match[3], match[4], match[5]; {
		case descent != "":
			l.kind = descentLeg
		case member == "*":
			l.kind = allMembersLeg
		case strings.HasPrefix(member, `"`):
			ok = json.Unmarshal([]byte(member), &l.key) == nil
		case member != "":
			l.key = member
		case anyElement != "":
			l = leg{kind: rangeLeg, key: "*", to: -1}
		case to != "":
			l = leg{kind: rangeLeg, from: parsePosition(from), to: parsePosition(to)}
		default:
			l = leg{kind: elementLeg, from: parsePosition(from), to: parsePosition(from)}
		}
		p, rest = append(p, l), rest[len(match[0]):]
	}
	if !ok || rest != "" || len(p) > 0 && p[len(p)-1].kind == descentLeg {
		return nil, sqlerr.New(sqlerr.InvalidJSONPath, "Invalid JSON path expression. The error is around character position %d.", len(text)-len(rest))
	}
	return p, nil
}

func parsePosition(text string) int {
	rest, fromEnd := strings.CutPrefix(text, "last")
	n, _ := strconv.ParseInt(strings.TrimLeft(rest, " \t\r\n-"), 10, 32) // No digits give zero, and too many the largest.
	if fromEnd {
		return -1 - int(n)
	}
	return int(n)
}

// FirstKey returns the one key of a top-level object that a JSON path enters, if it does.
func FirstKey(text string) (key string, ok bool) {
	p, err := parsePath(text)
	if err != nil || len(p) == 0 || p[0].kind != memberLeg {
		return "", false
	}
	return p[0].key, true
}

func (p path) matchesMany() bool {
	return slices.ContainsFunc(p, func(l leg) bool { return l.kind >= allMembersLeg })
}

func position(n, length int) int {
	if n < 0 {
		return length + n
	}
	return n
}

// children returns the values in an object or an array, in order.
func children(tree any) []any {
	object, ok := tree.(types.JsonObject)
	if !ok {
		array, _ := tree.(types.JsonArray)
		return array
	}
	var values []any
	for _, key := range catalog.JSONKeys(object) {
		values = append(values, object[key])
	}
	return values
}

// find appends the values that the path matches.
func (p path) find(found []any, tree any) []any {
	if len(p) == 0 {
		return append(found, tree)
	}
	object, isObject := tree.(types.JsonObject)
	var next []any
	switch l := p[0]; l.kind {
	case memberLeg:
		if child, ok := object[l.key]; ok {
			return p[1:].find(found, child)
		}
	case allMembersLeg:
		if isObject {
			next = children(tree)
		}
	case descentLeg:
		// A lone value under ** is not also the array of itself, which would find it twice.
		if _, isArray := tree.(types.JsonArray); isArray || p[1].kind != elementLeg && p[1].kind != rangeLeg {
			found = p[1:].find(found, tree)
		}
		for _, child := range children(tree) {
			found = p.find(found, child)
		}
	default:
		array, isArray := tree.(types.JsonArray)
		if !isArray && l.key != "*" {
			array = types.JsonArray{tree}
		}
		from, end := max(position(l.from, len(array)), 0), min(position(l.to, len(array))+1, len(array))
		if from < end {
			next = array[from:end]
		}
	}
	for _, child := range next {
		found = p[1:].find(found, child)
	}
	return found
}

// edit is what to do at the end of a path.
type edit struct {
	value                 any
	adds, replaces, drops bool
	// appends adds to the array at the path, and shifts makes room in the array that the path enters last.
	appends, shifts bool
}

// apply returns tree with the edit made. It copies what lies on the path, and shares the rest.
func (p path) apply(tree any, e edit) any {
	if len(p) == 0 {
		if e.replaces {
			return e.value
		}
		if e.appends {
			return append(slices.Clone(elementsOf(tree)), e.value)
		}
		return tree
	}
	l, last := p[0], len(p) == 1
	if l.kind == memberLeg {
		object, isObject := tree.(types.JsonObject)
		child, exists := object[l.key]
		if !exists && (!isObject || !last || !e.adds) {
			return tree
		}
		switch object = maps.Clone(object); {
		case !exists:
			object[l.key] = e.value
		case last && e.drops:
			delete(object, l.key)
		default:
			object[l.key] = p[1:].apply(child, e)
		}
		return object
	}
	_, isArray := tree.(types.JsonArray)
	array := elementsOf(tree)
	switch at := position(l.from, len(array)); {
	case at < 0 || at >= len(array) || last && e.shifts:
		if last && e.adds && (isArray || !e.shifts) {
			return slices.Insert(slices.Clone(array), min(max(at, 0), len(array)), e.value)
		}
		return tree
	case !isArray:
		return p[1:].apply(tree, e)
	case last && e.drops:
		return slices.Delete(slices.Clone(array), at, at+1)
	default:
		array = slices.Clone(array)
		array[at] = p[1:].apply(array[at], e)
		return array
	}
}
