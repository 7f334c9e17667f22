package chart

import (
	"testing"
	"time"
)

func TestZoneTableAgreesWithTheZone(t *testing.T) {
	for _, name := range []string{"UTC", "Europe/Madrid", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Sao_Paulo"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		changes := Zone(zone)
		for at := time.Unix(0, 0).In(zone); at.Year() < 2100; at = at.Add(37 * time.Hour) {
			for len(changes) > 1 && changes[1].From <= at.Unix() {
				changes = changes[1:]
			}
			if _, offset := at.Zone(); changes[0].Offset != offset {
				t.Fatalf("%s at %v: %+v", name, at, changes[0])
			}
		}
	}
}
