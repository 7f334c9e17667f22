package notation

import "testing"

func TestQualityCodes(t *testing.T) {
	for want, codes := range map[Quality][]string{
		GoodQuality:    {"Good", "GoodLocalOverride", "OK (0x0)", "true", "192", "216", "0xC0", "0x00000000", "9830400", "262336", "Accepted", "gültig"},
		BadQuality:     {"Bad_CommFailure", "uncertain", "False", "24", "2147483648", "-2144272384", "0x40000000", "Rejected", "CANCELLED", "ungültig"},
		UnknownQuality: {"", "0", "1", "100", "north", "Commissioning", "1.5"},
	} {
		for _, code := range codes {
			if got := new(QualityCodes).Judge(code); got != want {
				t.Errorf("%q is %d, not %d", code, got, want)
			}
		}
	}
}

func TestAfterOPCsGoodOtherNumbersAreBad(t *testing.T) {
	var codes QualityCodes
	codes.Judge("192")
	for _, code := range []string{"0", "1", "64", "500"} {
		if codes.Judge(code) != BadQuality {
			t.Errorf("%s is not bad", code)
		}
	}
}
