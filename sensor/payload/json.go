package payload

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// text returns the payload without the byte-order mark and padding that some controllers add.
func text(payload []byte) string {
	return string(bytes.Trim(bytes.TrimPrefix(payload, []byte("\ufeff")), " \t\r\n\x00"))
}

// Python writes these for a failed probe. They must not cost the message its other values.
var notFinite = regexp.MustCompile(`([:,\[]\s*)-?(?:NaN|Infinity)\b`)

// parseJSON checks a message. Text that does not begin like JSON comes back as a string.
func parseJSON(body string) (gjson.Result, error) {
	if strings.IndexAny(body, `{["`) != 0 {
		return gjson.Result{Type: gjson.String, Str: body, Raw: body}, nil
	}
	if tooDeep(body) {
		return gjson.Result{}, fmt.Errorf("the JSON is nested more than %d deep: flatten it", MaxDepth)
	}
	if !gjson.Valid(body) {
		if body = notFinite.ReplaceAllString(body, "${1}null"); !gjson.Valid(body) {
			return gjson.Result{}, fmt.Errorf("%.60q is not valid JSON: check the gateway's template for a missing quote, comma or bracket", body)
		}
	}
	return gjson.Parse(body), nil
}

func tooDeep(body string) bool {
	depth, quoted := 0, false
	for i := 0; i < len(body) && depth <= MaxDepth; i++ {
		switch c := body[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > MaxDepth
}

// keysOf lists an object's first keys, for an error message.
func keysOf(object gjson.Result) string {
	var keys []string
	for key := range object.Keys() {
		if keys = append(keys, fmt.Sprintf("%.30q", key.String())); len(keys) == 8 {
			return strings.Join(keys, ", ") + ", ..."
		}
	}
	return strings.Join(keys, ", ")
}

// pathSet finds many paths in one pass over a sample. Paths of plain keys share
// a tree; one that uses gjson's queries is looked up alone.
type pathSet struct {
	root    pathNode
	queries map[string]*pathNode
	// pass counts the samples, so that nothing need be cleared between them.
	pass uint64
}

// pathNode is one path, with its value in the sample of the pass.
type pathNode struct {
	children map[string]*pathNode
	value    gjson.Result
	pass     uint64
}

func (s *pathSet) add(path string) *pathNode {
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

func (s *pathSet) addAll(paths []string) []*pathNode {
	nodes := make([]*pathNode, len(paths))
	for i, path := range paths {
		nodes[i] = s.add(path)
	}
	return nodes
}

func child(children *map[string]*pathNode, key string) *pathNode {
	if *children == nil {
		*children = map[string]*pathNode{}
	}
	if (*children)[key] == nil {
		(*children)[key] = &pathNode{}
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

func (s *pathSet) scan(sample gjson.Result) {
	s.pass++
	s.root.visit(sample, s.pass)
	for path, node := range s.queries {
		if node.value = sample.Get(path); node.value.Exists() {
			node.pass = s.pass
		}
	}
}

func (n *pathNode) visit(value gjson.Result, pass uint64) {
	n.value, n.pass = value, pass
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

func (s *pathSet) has(n *pathNode) bool { return n.pass == s.pass }

// first returns the first value that is there and is no object, or nil.
func (s *pathSet) first(nodes []*pathNode) *gjson.Result {
	for _, n := range nodes {
		if n.pass == s.pass && !n.value.IsObject() {
			return &n.value
		}
	}
	return nil
}
