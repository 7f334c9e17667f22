package document

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// The one-pass walk must find what gjson finds path by path.
func TestPathsAgreeWithGJSON(t *testing.T) {
	random, keys := rand.New(rand.NewPCG(1, 2)), []string{"a", "b.c", "0", "1", "é #"}
	var value func(depth int) string
	value = func(depth int) string {
		if depth == 0 || random.IntN(5) == 0 {
			return fmt.Sprint(random.IntN(1000))
		}
		if random.IntN(3) == 0 {
			return "[" + value(depth-1) + ", " + value(depth-1) + "]"
		}
		var members []string
		for _, i := range random.Perm(len(keys))[:3] {
			members = append(members, fmt.Sprintf("%q: %s", keys[i], value(depth-1)))
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	var set Paths
	nodes := map[string]*Path{}
	for range 60 {
		var parts []string
		for range 1 + random.IntN(3) {
			parts = append(parts, gjson.Escape(keys[random.IntN(len(keys))]))
		}
		nodes[strings.Join(parts, ".")] = set.Add(strings.Join(parts, "."))
	}
	for range 200 {
		document := gjson.Parse(value(3))
		set.Scan(document)
		for path, node := range nodes {
			if want := document.Get(path); set.Has(node) != want.Exists() || want.Exists() && node.Value.Raw != want.Raw {
				t.Fatalf("%s in %s: got %s, want %s", path, document.Raw, node.Value.Raw, want.Raw)
			}
		}
	}
}
