package sensor

import "fmt"

// SettingError is a mistake in one setting, which the config can trace to its line.
type SettingError struct {
	// Key is the setting's name within its section.
	Key   string
	Cause error
}

// BadSetting returns a *SettingError whose cause, with its mend, is formatted as by fmt.Errorf.
func BadSetting(key, format string, args ...any) error {
	return &SettingError{key, fmt.Errorf(format, args...)}
}

func (e *SettingError) Error() string { return e.Key + ": " + e.Cause.Error() }

func (e *SettingError) Unwrap() error { return e.Cause }
