package config

import (
	"softsensor/sensor/notation/timestamp"
	"softsensor/sensor/table"
)

func readFiles(s *section) table.Settings {
	settings := table.Settings{
		InputColumns:  map[string]string{},
		TargetColumns: map[string]string{},
		Sheets:        s.key("sheet").texts(),
		TimeColumn:    s.key("time_column").text(""),
		DateOrder:     choice(s.key("date_order"), "", timestamp.DMY, timestamp.MDY, timestamp.YMD),
		TimeFormat:    s.key("time_format").text(""),
		Location:      readZone(s.key("timezone"), nil),
		Decimal:       choice(s.key("decimal"), "", table.Point, table.Comma),
		Header:        s.key("header").texts(),
		Roles:         byColumn(s.key("roles"), func(f field) table.Role { return choice(f, table.RoleIgnore, table.Roles...) }),
		Keep:          byColumn(s.key("keep"), field.texts),
	}
	s.key("time_format").check(timestamp.Parser{Format: settings.TimeFormat}.Validate())
	return settings
}

// byColumn reads a set whose keys are the headers or positions of columns.
func byColumn[T any](f field, read func(field) T) map[string]T {
	s := f.section()
	if s.open = true; len(s.entries) == 0 {
		return nil
	}
	values := map[string]T{}
	for _, e := range s.entries {
		values[e.key.Value] = read(field{doc: f.doc, path: f.path, node: e.value, line: e.key.Line})
	}
	return values
}
