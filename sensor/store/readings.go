package store

import (
	"database/sql"
	"encoding/binary"
	"math"
	"slices"

	"softsensor/sensor"
)

// Readings keeps what has arrived for frames that are still open.
type Readings struct{ *database }

// A stored reading is, little-endian: its column (4 bytes), kind (1), time (8) and value (8).
const readingBytes = 21

func (s Readings) put(tx *sql.Tx, readings []sensor.Reading) error {
	if len(readings) == 0 {
		return nil
	}
	data, newest := make([]byte, 0, readingBytes*len(readings)), int64(earliest)
	for _, r := range readings {
		newest = max(newest, nanos(r.Time))
		data = append(binary.LittleEndian.AppendUint32(data, uint32(s.columns[r.Input])), byte(r.Kind))
		data = binary.LittleEndian.AppendUint64(data, uint64(nanos(r.Time)))
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(r.Value))
	}
	_, err := tx.Exec(`INSERT INTO readings (newest, data) VALUES (?, ?)`, newest, data)
	return err
}

// Open visits the readings of today's inputs whose frames may not have closed.
func (s Readings) Open(visit func(sensor.Reading)) (err error) {
	defer s.explain(&err, "read readings from")
	return each(s.readers, func(rows *sql.Rows) error {
		data, err := scanOne[[]byte](rows)
		for ; len(data) >= readingBytes; data = data[readingBytes:] {
			if input := slices.Index(s.columns, int(binary.LittleEndian.Uint32(data))); input >= 0 {
				visit(sensor.Reading{
					Input: input, Kind: sensor.ReadingKind(data[4]),
					Time:  timeAt(int64(binary.LittleEndian.Uint64(data[5:]))),
					Value: math.Float64frombits(binary.LittleEndian.Uint64(data[13:])),
				})
			}
		}
		return err
	}, `SELECT data FROM readings ORDER BY seq`)
}

func (s Readings) write(tx *sql.Tx, b *batch) error {
	closed, ok := b.marks[markLive]
	if ok || b.rewound {
		if _, err := tx.Exec(`DELETE FROM readings WHERE ? OR newest <= ?`, b.rewound, closed); err != nil {
			return err
		}
	}
	return s.put(tx, b.readings)
}
