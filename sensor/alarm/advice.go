package alarm

import (
	"fmt"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// sampleAdvice asks for an extra sample while one would settle something, and at most once
// between labs. A lab ends the advice as of its report, so a later end shows that none has come since.
func sampleAdvice(was sensor.Alarm, e sensor.Estimate, t sensor.Target, lastLab time.Time) call {
	if !was.Active && was.Since.After(lastLab) {
		return call{}
	}
	why := whySample(e, t)
	if why == "" {
		return call{clear: true}
	}
	return call{raise: true, message: fmt.Sprintf("an extra sample of %s would help: %s", t.Name, why)}
}

func whySample(e sensor.Estimate, t sensor.Target) string {
	limits := []*float64{t.Limit, t.Floor}
	for i, l := range t.Limits {
		if daily(l) {
			limits = append(limits, &t.Limits[i].Value)
		}
	}
	for _, limit := range limits {
		// A limit in the interval's outer reaches is most likely kept, or broken, and a plant near it would be asked after every lab.
		if width := e.Upper - e.Lower; limit != nil && (e.Lower+e.Value)/2 < *limit && *limit < (e.Value+e.Upper)/2 {
			return fmt.Sprintf("it is between %s and %s, so it may be on either side of the limit of %s",
				notation.Rounded(e.Lower, width), withUnit(notation.Rounded(e.Upper, width), t), withUnit(inFull(*limit), t))
		}
	}
	if i := slices.IndexFunc(e.Reasons, func(r sensor.Reason) bool { return slices.Contains(unfamiliar, r.Cause) }); i >= 0 {
		return e.Reasons[i:i+1].String() + ", and a lab taken now would teach the model these conditions"
	}
	return ""
}

var unfamiliar = []sensor.Cause{sensor.InputHigh, sensor.InputLow, sensor.InputUnusual}
