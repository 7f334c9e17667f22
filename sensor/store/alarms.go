package store

import (
	"database/sql"
	"time"

	"softsensor/sensor"
)

// AlarmChanges returns each raise and clear in (after, until], in time order.
func (s Estimates) AlarmChanges(after, until time.Time) (_ []sensor.Alarm, err error) {
	defer s.explain(&err, "read alarms from")
	return collect(s.readers, func(rows *sql.Rows) (a sensor.Alarm, err error) {
		err = rows.Scan(instant{&a.Since}, (*string)(&a.Name), &a.Target, &a.Active, &a.Message)
		return a, err
	}, `SELECT since, name, target, active, message FROM alarms WHERE since > ? AND since <= ? ORDER BY since, seq`, nanos(after), nanos(until))
}
