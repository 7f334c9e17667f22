package admin

import (
	"cmp"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/report"
)

// Month works out the report of a month, written like 2027-01. An empty name means the month before this one.
func (a *Admin) Month(name string) (*report.Month, error) {
	s := a.settings
	now, err := a.now()
	if err != nil {
		return nil, err
	}
	today := now.In(cmp.Or(s.Sensor.Location, time.UTC))
	date, err := time.Parse("2006-01", cmp.Or(name, today.AddDate(0, 0, -today.Day()).Format("2006-01")))
	if err != nil || date.Year() < 1971 {
		return nil, Refusef("%.40q is no month: write it like %s", name, today.Format("2006-01"))
	}
	if date.Format("2006-01") > today.Format("2006-01") {
		return nil, Refusef("%s has not begun: it is now %s", sensor.Month.Name(date), sensor.Month.Name(today))
	}
	records := report.Records{Plant: s.Plant, Settings: s.Sensor, Now: now, History: a.Published(), Results: map[string][]sensor.Result{}}
	for _, t := range s.Sensor.Targets {
		if records.Results[t.Name], err = a.Results(t.Name); err != nil {
			return nil, err
		}
	}
	if records.Alarms, err = a.Estimates.AlarmChanges(time.Time{}, now); err != nil {
		return nil, err
	}
	if records.Changes, err = a.Changes.Latest(-1); err != nil {
		return nil, err
	}
	return report.MonthOf(records, date)
}
