package main_test

import (
	"strings"
	"testing"
)

func TestTheMonthsReportComesFromTheStore(t *testing.T) {
	t.Parallel()
	s := importedSite(t)
	s.run("lab add cod 95.5 --sampled-at 2024-03-25T10:00:00Z -c plant.yaml")
	contains(t, s.run("status -c plant.yaml"), "95.5, sampled at 25 Mar 2024 11:00")
	contains(t, s.run("report --month 2024-03 --out march.html -c plant.yaml"), "March 2024: The lab results broke", "march-daily.csv")
	contains(t, readFile(t, s.dir+"/march.html"), "25 Mar 2024 11:00", "95.5", "No warning")
	table := readFile(t, s.dir+"/march-daily.csv")
	contains(t, table, "\n2024-03-25,cod,,1,95.5,95.5,")
	// Nothing was ever published, whatever the import has replayed.
	if rows := strings.Count(table, "\n"); rows != 1+2*31 || strings.Count(table, ",,,,0,0\n") != 2*31 {
		t.Errorf("the daily table is\n%s", table)
	}
	contains(t, fails(s, 2, "report --month March -c plant.yaml"), "is no month")
	contains(t, fails(s, 2, "report --month 2024-03 --out labs.csv -c plant.yaml"), ".html")
}
