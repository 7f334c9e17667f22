// Package formula reads the arithmetic by which an input is computed from others.
package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"softsensor/sensor"
)

// MaxLength is the most bytes in a formula.
const MaxLength = 2000

// UnknownNameError is the error of a formula that names no input.
type UnknownNameError string

func (n UnknownNameError) Error() string { return fmt.Sprintf("there is no input %q", string(n)) }

// Parse reads a formula over the named inputs. A name that holds a point or a dash, or begins with a digit, is written in quotes.
func Parse(text string, inputs []string) (*sensor.Formula, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("it is longer than %d characters; split it into formulas that name each other", MaxLength)
	}
	tree, err := parser.Parse(text)
	if at, ok := errors.AsType[*file.Error](err); ok {
		return nil, fmt.Errorf("%s at character %d; write it like flow_in * cod_in / 1000, with a point for decimals", at.Message, at.From+1)
	} else if err != nil {
		return nil, err
	}
	c := compiler{inputs: inputs}
	of, err := c.compile(tree.Node)
	if err != nil {
		return nil, err
	}
	if len(c.operands) == 0 {
		return nil, errors.New("it names no input, so it would never change")
	}
	return &sensor.Formula{Text: tree.Node.String(), Operands: c.operands, Of: of}, nil
}

// The library's own evaluator would let 1/(a/0) pass as zero, and allocates at every frame.
type term = func(values []float64) float64

var (
	ofOne = map[string]func(float64) float64{
		"-": func(x float64) float64 { return -x }, "+": func(x float64) float64 { return x },
		"abs": math.Abs, "sqrt": math.Sqrt, "exp": math.Exp, "ln": math.Log, "log10": math.Log10,
	}
	ofTwo = map[string]func(x, y float64) float64{
		"+": func(x, y float64) float64 { return x + y }, "-": func(x, y float64) float64 { return x - y },
		"*": func(x, y float64) float64 { return x * y }, "/": func(x, y float64) float64 { return x / y },
		"^": math.Pow, "**": math.Pow, "min": math.Min, "max": math.Max,
	}
)

type compiler struct {
	inputs   []string
	operands []int
}

func (c *compiler) compile(node ast.Node) (term, error) {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return func([]float64) float64 { return float64(n.Value) }, nil
	case *ast.FloatNode:
		return func([]float64) float64 { return n.Value }, nil
	case *ast.IdentifierNode:
		return c.operand(n.Value)
	case *ast.StringNode:
		return c.operand(n.Value)
	case *ast.MemberNode:
		return c.operand(n.String())
	case *ast.UnaryNode:
		return c.apply(n, n.Operator, n.Node)
	case *ast.BinaryNode:
		return c.apply(n, n.Operator, n.Left, n.Right)
	case *ast.BuiltinNode:
		return c.apply(n, n.Name, n.Arguments...)
	case *ast.CallNode:
		return c.apply(n, n.Callee.String(), n.Arguments...)
	}
	return nil, notArithmetic(node)
}

func notArithmetic(node ast.Node) error {
	return fmt.Errorf("%.60q is not allowed; use inputs, numbers, + - * / ^, brackets, min and max of several, and abs, sqrt, exp, ln and log10 of one", node)
}

func (c *compiler) operand(name string) (term, error) {
	i := slices.Index(c.inputs, name)
	if i < 0 {
		return nil, UnknownNameError(name)
	}
	if !slices.Contains(c.operands, i) {
		c.operands = append(c.operands, i)
	}
	return func(values []float64) float64 { return values[i] }, nil
}

func (c *compiler) apply(node ast.Node, name string, arguments ...ast.Node) (term, error) {
	one, two := ofOne[name], ofTwo[name]
	if known := len(arguments) == 1 && one != nil || len(arguments) > 1 && two != nil; !known {
		return nil, notArithmetic(node)
	}
	terms := make([]term, len(arguments))
	for i, argument := range arguments {
		var err error
		if terms[i], err = c.compile(argument); err != nil {
			return nil, err
		}
	}
	return func(values []float64) float64 {
		x := terms[0](values)
		if len(terms) == 1 {
			x = one(x)
		}
		for _, next := range terms[1:] {
			y := next(values)
			if math.IsNaN(x + y) { // to the power 0, it would be 1
				return math.NaN()
			}
			x = two(x, y)
		}
		if math.IsInf(x, 0) {
			return math.NaN()
		}
		return x
	}, nil
}
