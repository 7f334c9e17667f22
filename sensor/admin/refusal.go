package admin

import "fmt"

// Refusal is an error in what the user asked for, as opposed to a fault of the plant's box.
type Refusal struct{ Err error } //nolint:errname // it reads as what it is

func (r Refusal) Error() string { return r.Err.Error() }
func (r Refusal) Unwrap() error { return r.Err }

// Refusef returns a Refusal.
func Refusef(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }
