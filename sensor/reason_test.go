package sensor

import "testing"

func missing(inputs string) (failed Reasons) {
	for _, name := range inputs {
		failed = append(failed, Reason{Cause: InputFailed, Input: string(name), State: Missing})
	}
	return failed
}

func TestReasonsAreWorded(t *testing.T) {
	for want, reasons := range map[string]Reasons{
		"":                                       nil,
		"no model yet: needs 1 more lab result":  {{Cause: NeedsLabs, Count: 1}},
		"too few inputs: a: missing, b: missing": append(Reasons{{Cause: TooFewInputs}}, missing("ab")...),
		"a: missing, b: missing, c: missing, d: missing, e: missing, f: missing":                                   missing("abcdef"),
		"a: missing, b: missing, c: missing, d: missing, e: missing, and 2 more; still learning, from only 9 labs": append(missing("abcdefg"), Reason{Cause: Learning, Count: 9}),
	} {
		if got := reasons.String(); got != want || RecordedReasons(got).String() != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheCommonestReasonIgnoresCounts(t *testing.T) {
	estimates := []Estimate{{Reasons: append(Reasons{{Cause: TooFewInputs}}, missing("a")...)}}
	for labs := range 3 {
		estimates = append(estimates, Estimate{Reasons: append(missing("ab"[:min(labs+1, 2)]), Reason{Cause: Learning, Count: labs})})
	}
	if words, n := CommonestReason(estimates); words != "a: missing, still learning" || n != 3 {
		t.Errorf("got %q %d times", words, n)
	}
}
