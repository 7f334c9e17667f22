package document

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Paths finds many paths in one pass over a sample. Paths of plain keys share
// a tree; one that uses gjson's queries is looked up alone.
type Paths struct {
	root    Path
	queries map[string]*Path
	// pass counts the samples, so that nothing need be cleared between them.
	pass uint64
}

// Path is one path, with its value in the sample of the pass.
type Path struct {
	children map[string]*Path
	Value    gjson.Result
	pass     uint64
}

// Add returns the path's place in the set.
func (s *Paths) Add(path string) *Path {
	keys, plain := splitPath(path)
	if !plain {
		return child(&s.queries, path)
	}
	node := &s.root
	for _, key := range keys {
		node = child(&node.children, key)
	}
	return node
}

// AddAll adds each path.
func (s *Paths) AddAll(paths []string) []*Path {
	nodes := make([]*Path, len(paths))
	for i, path := range paths {
		nodes[i] = s.Add(path)
	}
	return nodes
}

func child(children *map[string]*Path, key string) *Path {
	if *children == nil {
		*children = map[string]*Path{}
	}
	if (*children)[key] == nil {
		(*children)[key] = &Path{}
	}
	return (*children)[key]
}

func splitPath(path string) (keys []string, plain bool) {
	if path == "@this" {
		return nil, true
	}
	var key []byte
	for i := 0; i < len(path); i++ {
		switch c := path[i]; {
		case c == '\\' && i+1 < len(path):
			i++
			key = append(key, path[i])
		case c == '.':
			keys, key = append(keys, string(key)), nil
		case strings.IndexByte("*?#|@[{!", c) >= 0:
			return nil, false
		default:
			key = append(key, c)
		}
	}
	return append(keys, string(key)), true
}

// Scan looks up every path in the sample.
func (s *Paths) Scan(sample gjson.Result) {
	s.pass++
	s.root.visit(sample, s.pass)
	for path, node := range s.queries {
		if node.Value = sample.Get(path); node.Value.Exists() {
			node.pass = s.pass
		}
	}
}

func (n *Path) visit(value gjson.Result, pass uint64) {
	n.Value, n.pass = value, pass
	if n.children == nil || value.Type != gjson.JSON {
		return
	}
	value.ForEach(func(key, member gjson.Result) bool {
		if key.Type == gjson.Number {
			key.Str = strconv.Itoa(int(key.Num))
		}
		if next := n.children[key.Str]; next != nil {
			next.visit(member, pass)
		}
		return true
	})
}

// AnyOther reports whether the object at the path has a member that passes a test, and that no path leads to.
func (n *Path) AnyOther(test func(key string, value gjson.Result) bool) (found bool) {
	if n.Value.IsObject() {
		n.Value.ForEach(func(key, member gjson.Result) bool {
			found = n.children[key.Str] == nil && test(key.Str, member)
			return !found
		})
	}
	return found
}

// Whole returns the scanned sample.
func (s *Paths) Whole() *gjson.Result { return &s.root.Value }

// Has reports whether the scanned sample has the path.
func (s *Paths) Has(n *Path) bool { return n.pass == s.pass }

// First returns the first value that is there and is no object, or nil.
func (s *Paths) First(nodes []*Path) *gjson.Result {
	for _, n := range nodes {
		if n.pass == s.pass && !n.Value.IsObject() {
			return &n.Value
		}
	}
	return nil
}
