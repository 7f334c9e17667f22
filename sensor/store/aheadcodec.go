package store

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
)

// storedForecast is little-endian, and gives the quality and the skill as their places in sensor.Qualities and sensor.Verdicts.
type storedForecast struct {
	HorizonSeconds                  uint32
	Value, Lower, Upper, Exceedance float64
	Quality, Skill                  uint8
}

var forecastCodec = setCodec[sensor.Forecast]{
	table: "forecasts",
	key:   func(f sensor.Forecast) (time.Time, string) { return f.MadeAt, f.Target },
	encode: func(set []sensor.Forecast) []byte {
		stored := make([]storedForecast, len(set))
		for i, f := range set {
			stored[i] = storedForecast{uint32(f.Horizon() / time.Second), f.Value, f.Lower, f.Upper, f.Exceedance,
				uint8(slices.Index(sensor.Qualities[:], f.Quality)), uint8(slices.Index(sensor.Verdicts[:], f.Skill))}
		}
		data, _ := binary.Append(nil, binary.LittleEndian, stored) // fails only for a type of no fixed size
		return data
	},
	decode: func(made time.Time, target string, data []byte) (set []sensor.Forecast) {
		stored := make([]storedForecast, len(data)/binary.Size(storedForecast{}))
		if n, err := binary.Decode(data, binary.LittleEndian, stored); err != nil || n < len(data) {
			return nil
		}
		for _, f := range stored {
			if int(f.Quality) >= len(sensor.Qualities) || int(f.Skill) >= len(sensor.Verdicts) {
				return nil
			}
			set = append(set, sensor.Forecast{MadeAt: made, Time: made.Add(time.Duration(f.HorizonSeconds) * time.Second), Target: target,
				Value: f.Value, Lower: f.Lower, Upper: f.Upper, Exceedance: f.Exceedance, Quality: sensor.Qualities[f.Quality], Skill: sensor.Verdicts[f.Skill]})
		}
		return set
	},
}

// storedOutlook is JSON, since outlooks are few. Numbers is in the order of outlookNumbers, with null for NaN.
type storedOutlook struct {
	Limit    sensor.Limit
	From, To time.Time
	Days     int
	Numbers  [6]*float64
}

func outlookNumbers(o *sensor.Outlook) [6]*float64 {
	return [...]*float64{&o.SoFar, &o.Value, &o.Lower, &o.Upper, &o.Exceedance, &o.Headroom}
}

var outlookCodec = setCodec[sensor.Outlook]{
	table: "outlooks",
	key:   func(o sensor.Outlook) (time.Time, string) { return o.Time, o.Target },
	encode: func(set []sensor.Outlook) []byte {
		stored := make([]storedOutlook, len(set))
		for i, o := range set {
			stored[i] = storedOutlook{Limit: o.Limit, From: o.From.UTC(), To: o.To.UTC(), Days: o.Days}
			for k, number := range outlookNumbers(&o) {
				if math.Abs(*number) <= math.MaxFloat64 {
					stored[i].Numbers[k] = number
				}
			}
		}
		data, _ := json.Marshal(stored) // every number in it is finite
		return data
	},
	decode: func(made time.Time, target string, data []byte) (set []sensor.Outlook) {
		var stored []storedOutlook
		if json.Unmarshal(data, &stored) != nil {
			return nil
		}
		for _, s := range stored {
			o := sensor.Outlook{Time: made, Target: target, Limit: s.Limit, From: s.From, To: s.To, Days: s.Days}
			for k, number := range outlookNumbers(&o) {
				if *number = math.NaN(); s.Numbers[k] != nil {
					*number = *s.Numbers[k]
				}
			}
			set = append(set, o)
		}
		return set
	},
}
