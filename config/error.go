package config

import (
	"fmt"
	"strings"
)

// Error lists a config's mistakes in the order of the file.
type Error struct {
	File     string
	Problems []Problem
}

// Problem is one mistake.
type Problem struct {
	Line int
	// Key is the setting's path, such as mqtt.broker, or empty for the file as a whole.
	Key string
	// Text gives the cause and the mend.
	Text string
}

func (e *Error) Error() string {
	var lines []string
	for _, p := range e.Problems[:min(len(e.Problems), maxProblems)] {
		lines = append(lines, fmt.Sprintf("%s:%d: %s%s", e.File, p.Line, strings.TrimPrefix(p.Key+": ", ": "), p.Text))
	}
	switch count, list := len(e.Problems), strings.Join(lines, "\n"); {
	case count == 1:
		return list
	case count > maxProblems:
		return fmt.Sprintf("the config has %d problems, of which the first are:\n%s", count, list)
	default:
		return fmt.Sprintf("the config has %d problems:\n%s", count, list)
	}
}
