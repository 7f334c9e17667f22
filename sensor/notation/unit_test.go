package notation

import (
	"math"
	"testing"
)

// The factors are those of NIST Special Publication 811.
func TestConvert(t *testing.T) {
	for _, c := range []struct {
		value    float64
		from, to string
		want     float64
	}{
		{0.062, "g/L", "mg/l", 62}, {580, "µg/L", "mg/L", 0.58}, {5, "g/m³", "ppm", 5}, {5, "mg L-1", "g m-3", 5}, {5, "mg O2/L", "mg/L", 5},
		{2, "mg/L as N", "ug NH4-N/l", 2000}, {100, "L/s", "m3/h", 360}, {24, "m³/day", "M3/HR", 1}, {1, "MGD", "m3/d", 3785.411784},
		{2, "ML/d", "m3/d", 2000}, {60, "mL/min", "L/h", 3.6}, {1, "cfs", "L/s", 28.316846592}, {1, "lb/day", "kg/day", 0.45359237},
		{1, "kg/h", "kg/d", 24}, {212, "°F", "°C", 100}, {10, "deg C", "degF", 50}, {293.15, "K", "ºC", 20}, {1.5, "mS/cm", "µS/cm", 1500},
		{7, "%", "% sat", 7}, {7, "", "mg/L", 7}, {7, "s.u.", "pH", 7}, {7, "furlongs", "Furlongs", 7}, {7, "MPN/100 mL", "cfu/100ml", 7},
		{7, "kL/h", "m3/h", 7}, {10, "feet", "meters", 3.048},
	} {
		conversion, err := Convert(c.from, c.to)
		if got := conversion.Apply(c.value); err != nil || got != c.want {
			t.Errorf("%v %s in %s: got %v, %v; want %v", c.value, c.from, c.to, got, err, c.want)
		}
		back, _ := Convert(c.to, c.from)
		if got := back.Apply(c.want); !(math.Abs(got/c.value-1) <= 1e-11) {
			t.Errorf("%v %s in %s: got %v; want %v", c.want, c.to, c.from, got, c.value)
		}
	}
	for _, pair := range [][2]string{{"mg/L", "m3/h"}, {"kg/d", "mg/L"}, {"%", "mg/L"}, {"mg/L as NO3", "mg N/L"}, {"mmol/L", "mg/L"}, {"mg/kg", "mg/L"}} {
		if _, err := Convert(pair[0], pair[1]); err == nil {
			t.Errorf("%q: got %v", pair, err)
		}
	}
}

func TestCutUnit(t *testing.T) {
	for header, want := range map[string][2]string{
		"COD (mg/L)": {"COD", "mg/L"}, "Flow\n[m3/h]": {"Flow", "m3/h"}, "Flow m3/h": {"Flow", "m3/h"}, "Turbidity, NTU": {"Turbidity", "NTU"},
		"Temp, °C (S/N: 41, S/N: 42)": {"Temp", "°C"}, "NH4 mg/L as N": {"NH4", "mg/L as N"}, "Load (mol/d)": {"Load", "mol/d"},
		"flow_m3_d": {"flow", "m3/d"}, "Temp_degC": {"Temp", "degC"}, "Temp - deg C": {"Temp", "deg C"}, "Temp(°C) c:1": {"Temp", "°C"}, "PUMP_T_H": {"PUMP_T_H", ""},
		"COD (inlet)": {"COD (inlet)", ""}, "Line C": {"Line C", ""}, "Flow (line 2)": {"Flow (line 2)", ""}, "Date / Time": {"Date / Time", ""},
	} {
		if name, unit := CutUnit(header); [2]string{name, unit} != want {
			t.Errorf("%q: got %q and %q", header, name, unit)
		}
	}
	for text, want := range map[string][2]string{
		"7 pH": {"7", "pH"}, "90 Nm³/h": {"90", "Nm³/h"}, "4 [l/s]": {"4", "l/s"}, "4 n/a": {"4 n/a", ""},
		"16,4°C": {"16,4", "°C"}, "<5 mg/L": {"<5", "mg/L"}, "1 200 m3/h": {"1 200", "m3/h"}, "5 U": {"5 U", ""}, "5-": {"5-", ""}, "2 rows": {"2 rows", ""},
	} {
		if value, unit := CutValueUnit(text); [2]string{value, unit} != want {
			t.Errorf("%q: got %q and %q", text, value, unit)
		}
	}
}
