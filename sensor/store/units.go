package store

import (
	"cmp"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// Units keeps the unit of each name's history. A config that states another is refused, since only
// a person knows whether the numbers are to change or were labelled wrongly.
type Units struct{ *database }

// units is by name.
type units map[string]string

// measured lists the inputs and targets whose values are stored.
func measured(plant sensor.Settings) []sensor.Target {
	all := slices.Clone(plant.Targets)
	for _, in := range plant.Inputs {
		if in.Formula == nil {
			all = append(all, sensor.Target{Name: in.Name, Was: in.Was, Unit: in.Unit})
		}
	}
	return all
}

// units returns those that are noted. A store of format 1 has them only in its models.
func (s Units) units() (u units, noted bool, err error) {
	data, err := State(s).Get(unitsState)
	if u = (units{}); err != nil || json.Unmarshal(data, &u) == nil {
		return u, true, err
	}
	ids, err := collect(s.readers, scanOne[string], `SELECT id FROM fits WHERE seq IN (SELECT max(seq) FROM fits WHERE outcome = 'promoted' GROUP BY target) ORDER BY seq`)
	for _, id := range ids {
		if m, _ := Models(s).Load(id); m != nil && m.Recipe != nil { // a damaged one tells nothing
			u[m.Record.Target] = m.Unit
			for _, in := range m.Recipe.Inputs {
				u[in.Name] = in.Unit
			}
		}
	}
	return u, false, err
}

// agreedUnits adds the config's units, and reports whether all are noted already. A name that states none keeps its own.
func (s Units) agreedUnits(plant sensor.Settings) (u units, noted bool, err error) {
	u, noted, err = s.units()
	others, otherErr := s.otherUnits(u, plant)
	for _, t := range measured(plant) {
		unit := cmp.Or(t.Unit, u[t.Name], u[t.Was])
		noted, u[t.Name] = noted && unit == u[t.Name], unit
		delete(u, t.Was)
	}
	return u, noted, cmp.Or(err, otherErr, refuseUnits(others))
}

func (u units) put(tx *sql.Tx) error {
	data, _ := json.Marshal(u) // strings cannot fail
	return putState(tx, unitsState, data)
}

// otherUnit is history that the config calls name, and that is stored under that or a former name in another unit.
type otherUnit struct{ name, storedAs, from, to string }

func (s Units) otherUnits(u units, plant sensor.Settings) (others []otherUnit, err error) {
	for _, t := range measured(plant) {
		for _, storedAs := range []string{t.Was, t.Name} {
			if notation.OtherUnit(u[storedAs], t.Unit) {
				others = append(others, otherUnit{t.Name, storedAs, u[storedAs], t.Unit})
			}
		}
	}
	if len(others) == 0 {
		return nil, nil
	}
	stored, err := names(s).withHistory()
	return slices.DeleteFunc(others, func(o otherUnit) bool { return !slices.Contains(stored, o.storedAs) }), err
}

func refuseUnits(others []otherUnit) error {
	var list []string
	for _, o := range others {
		list = append(list, fmt.Sprintf("%s is stored in %s, and the config says %s", o.name, o.from, o.to))
	}
	if list == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrOtherUnit, strings.Join(list, "; "))
}

// Check returns ErrOtherUnit if the store would refuse a config.
func (s Units) Check(plant sensor.Settings) (err error) {
	defer s.explain(&err, "use")
	_, _, err = s.agreedUnits(plant)
	return err
}

// Change brings all history into the config's units, or none of it, and says what it did. It converts the numbers
// of some names, and only relabels others. The caller holds the Lock, and has opened the store without the names.
func (s Units) Change(plant sensor.Settings, convert, relabel []string, by Author) (what string, err error) {
	defer s.explain(&err, "change the units in")
	u, _, err := s.units()
	others, otherErr := s.otherUnits(u, plant)
	named := slices.Concat(convert, relabel)
	for _, name := range named {
		if !slices.ContainsFunc(others, func(o otherUnit) bool { return o.name == name }) {
			err = cmp.Or(err, otherErr, fmt.Errorf("%.40s has no history in another unit than the config's", name))
		}
	}
	unnamed := slices.DeleteFunc(slices.Clone(others), func(o otherUnit) bool { return slices.Contains(named, o.name) })
	if err := cmp.Or(err, otherErr, refuseUnits(unnamed)); err != nil {
		return "", err
	}
	err = s.transact(func(tx *sql.Tx) error {
		var done []string
		for _, o := range others {
			verb := "relabelled"
			if slices.Contains(convert, o.name) {
				c, err := notation.Convert(o.from, o.to)
				if err != nil {
					return fmt.Errorf("%w: put the old unit back, or give %s a new name and so a new history", err, o.name)
				}
				if err := cmp.Or(convertInput(tx, o.storedAs, c), convertAnalyte(tx, o.storedAs, c)); err != nil {
					return err
				}
				verb = "converted"
			}
			u[o.storedAs], done = o.to, append(done, fmt.Sprintf("%s %s from %s to %s", verb, o.name, o.from, o.to))
		}
		what = strings.Join(done, "; ")
		return errors.Join(recordChange(tx, by, what), u.put(tx), raiseMark(tx, markRenames, 1))
	})
	return what, err
}

func convertInput(tx *sql.Tx, name string, c notation.Conversion) error {
	inputs, err := inputNames(tx)
	column := slices.Index(inputs, name)
	if err != nil || column < 0 {
		return err
	}
	_, err = rewriteFrames(tx, span{earliest, latest}, func(wide *sensor.Frame) bool {
		if column >= len(wide.Values) || math.IsNaN(wide.Values[column]) {
			return false
		}
		wide.Values[column] = c.Apply(wide.Values[column])
		return true
	})
	return cmp.Or(err, rewrite(tx, "readings", "data", "true", func(data []byte) []byte {
		for r := range slices.Chunk(data[:len(data)/readingBytes*readingBytes], readingBytes) {
			if int(binary.LittleEndian.Uint32(r)) == column {
				binary.LittleEndian.PutUint64(r[13:], math.Float64bits(c.Apply(math.Float64frombits(binary.LittleEndian.Uint64(r[13:])))))
			}
		}
		return data
	}))
}

// convertAnalyte leaves the outlooks, each of which states its own unit.
func convertAnalyte(tx *sql.Tx, name string, c notation.Conversion) error {
	offset := c.Apply(0)
	_, err := tx.Exec(`UPDATE estimates SET (value, lower, upper, spread) = (value * ?2 + ?3, lower * ?2 + ?3, upper * ?2 + ?3, spread * ?2) WHERE target = ?1;
		UPDATE replayed SET (value, lower, upper, spread) = (value * ?2 + ?3, lower * ?2 + ?3, upper * ?2 + ?3, spread * ?2) WHERE target = ?1;
		UPDATE hours SET (low, high) = (low * ?2 + ?3, high * ?2 + ?3) WHERE target = ?1`, name, c.Apply(1)-offset, offset)
	return cmp.Or(err, rewrite(tx, "labs", "value", "+target = ?3", c.Apply, name), rewrite(tx, "forecasts", "data", "target = ?3", func(data []byte) []byte {
		set := forecastCodec.decode(time.Time{}, name, data)
		for i := range set {
			f := &set[i]
			f.Value, f.Lower, f.Upper = c.Apply(f.Value), c.Apply(f.Lower), c.Apply(f.Upper)
		}
		return append([]byte{}, forecastCodec.encode(set)...) // never nil, which is NULL
	}, name))
}

// rewrite changes one column of the rows that a condition picks, a page at a time.
func rewrite[T float64 | []byte](tx *sql.Tx, table, column, where string, change func(T) T, args ...any) error {
	type row struct {
		seq   int64
		value T
	}
	for after := int64(0); ; {
		page, err := collect(tx, func(rows *sql.Rows) (r row, err error) {
			err = rows.Scan(&r.seq, &r.value)
			return r, err
		}, `SELECT seq, `+column+` FROM `+table+` WHERE `+where+` AND seq > ?1 ORDER BY seq LIMIT ?2`, append([]any{after, pageRows}, args...)...)
		if err == nil {
			err = execEach(tx, `UPDATE `+table+` SET `+column+` = ? WHERE seq = ?`, page, func(r row) []any { return []any{change(r.value), r.seq} })
		}
		if err != nil || len(page) == 0 {
			return err
		}
		after = page[len(page)-1].seq
	}
}
