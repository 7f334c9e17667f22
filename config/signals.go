package config

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/influx"
	"softsensor/sensor/payload"
)

// readInputs returns their sections, for the keys that concern other inputs and the targets.
func (c *Config) readInputs(f field) (sections []*section) {
	refuseEmpty(f)
	names, columns, roles, lineage := claims{}, claims{}, claims{}, lineage{}
	for s := range f.sections(MaxInputs) {
		in := readInput(s, c.Sensor.Step)
		source := readSource(s)
		in.ByException = s.key("by_exception").boolean(source.ByException())
		if column := s.key("column").text(""); column != "" {
			c.Table.InputColumns[in.Name] = column
		}
		names.claim(s.key("name"), "give each input its own name")
		in.Was = lineage.read(s, in.Name)
		columns.claim(s.key("column"), "give each input its own column")
		roles.claim(s.key("role"), "keep it on the one input that is the plant's throughput")
		twin := slices.IndexFunc(c.Payload.Sources, func(other payload.Source) bool { return reflect.DeepEqual(other, source) })
		if twin >= 0 && source.Topic != "" {
			s.key("topic").fail("%s would get the very same readings as %s; give it its own topic, tag or value_path",
				quote(in.Name), quote(c.Sensor.Inputs[twin].Name))
		}
		c.Sensor.Inputs = append(c.Sensor.Inputs, in)
		c.Payload.Sources = append(c.Payload.Sources, source)
		c.InputHistory = append(c.InputHistory, readHistory(s.key("influxdb").section()))
		sections = append(sections, s)
	}
	return sections
}

func readInput(s *section, step time.Duration) sensor.Input {
	in := sensor.Input{
		Name:        readName(s.need("name", "flow_in"), ""),
		Unit:        s.key("unit").text(""),
		Flow:        choice(s.key("role"), "", "flow") != "",
		Delay:       s.key("delay").duration(0, 0, max(maxSteps*step, 7*day)),
		StaleAfter:  s.key("stale_after").duration(0, time.Second, year),
		LabDelay:    s.key("lab_delay").duration(0, time.Second, 90*day),
		KeepSpikes:  s.key("keep_spikes").boolean(false),
		FrozenAfter: -1,
	}
	in.Min, in.Max = s.bounds("min", "max")
	if frozen := s.key("frozen_after"); !frozen.off() {
		in.FrozenAfter = frozen.duration(0, time.Second, year)
	}
	return in
}

func readSource(s *section) payload.Source {
	source := payload.Source{
		Topic:       s.key("topic").text(""),
		Format:      choice(s.key("format"), "", payload.Formats...),
		Tag:         s.key("tag").text(""),
		SamplesPath: s.key("samples_path").text(""),
		Where:       s.key("where").pairs(),
		ValuePath:   s.key("value_path").text(""),
		TimePath:    s.key("time_path").text(""),
		QualityPath: s.key("quality_path").text(""),
		Good:        s.key("good").texts(),
		TimeFormat:  s.key("time_format").text(""),
		Scale:       s.key("scale").optionalNumber(),
		Offset:      s.key("offset").anyNumber(),
		Rebirth:     s.key("rebirth").boolean(false),
	}
	for _, item := range s.key("sentinels").values() {
		source.Sentinels = append(source.Sentinels, item.anyNumber())
	}
	s.validate(source.Validate())
	return source
}

func (c *Config) readTargets(f field) {
	refuseEmpty(f)
	names, columns, lineage := claims{}, claims{}, lineage{}
	for s := range f.sections(MaxTargets) {
		target := sensor.Target{
			Name:     readName(s.need("name", "cod"), ""),
			Unit:     s.key("unit").text(""),
			Limit:    s.key("limit").optionalNumber(),
			LabDelay: s.key("lab_delay").duration(day, time.Second, 90*day),
		}
		readLimits(s, &target, c.Sensor.Inputs)
		c.readLabDoors(s, target.Name)
		names.claim(s.key("name"), "give each target its own name")
		target.Was, target.Composite = lineage.read(s, target.Name), s.key("composite").duration(0, 0, sensor.MaxComposite)
		columns.claim(s.key("column"), "give each target its own column")
		c.Sensor.Targets = append(c.Sensor.Targets, target)
		c.TargetHistory = append(c.TargetHistory, readHistory(s.key("influxdb").section()))
	}
}

// readLabDoors reads where the next analyte's results are found.
func (c *Config) readLabDoors(s *section, name string) {
	topic := s.key("lab_topic").text("")
	if topic != "" {
		s.key("lab_topic").check(payload.CheckFilter(topic))
		if i := slices.IndexFunc(c.Payload.Sources, func(in payload.Source) bool { return in.Clashes(topic) }); i >= 0 {
			s.key("lab_topic").fail("lab results and the readings of %s would be taken for each other; give each its own topic", quote(c.Sensor.Inputs[i].Name))
		}
	}
	c.Payload.LabTopics = append(c.Payload.LabTopics, topic)
	if column := s.key("column").text(""); column != "" {
		c.Table.TargetColumns[name] = column
	}
}

func readHistory(s *section) influx.Source {
	return influx.Source{
		Measurement: s.key("measurement").text(""),
		Field:       s.key("field").text(""),
		Tags:        s.key("tags").pairs(),
	}
}

func refuseEmpty(f field) {
	if f.given() && (isNull(f.node) || f.node.Value == "" && len(f.node.Content) == 0) {
		f.fail("the list is empty; add at least one, beginning with - name:")
	}
}

// claims holds the line on which each value was first used. Letter case does
// not tell values apart, since it does not in the headers of files.
type claims map[string]int

func (c claims) claim(f field, mend string) {
	if !f.given() || f.node.Value == "" {
		return
	}
	value := strings.ToLower(f.node.Value)
	if line, taken := c[value]; taken {
		f.fail("%s is already used on line %d; %s", quote(f.node.Value), line, mend)
		return
	}
	c[value] = f.line
}

// lineage holds the names and former names of a list. Letter case counts, as it does in the store.
type lineage map[string]bool

// read returns an entry's former name. A history can go to one name only, and not away from a name that is in use.
func (l lineage) read(s *section, name string) string {
	key := s.key("was")
	was := readName(key, "")
	if l["was "+name] {
		s.key("name").fail("%s is given as a former name above; remove that was: before you use the name again", quote(name))
	}
	if l[name] = true; was != "" && l[was] {
		key.fail("%s is in use, as a name or a former name; was: is for a name that nothing else has", quote(was))
	}
	if was != "" {
		l[was], l["was "+was] = true, true
	}
	return was
}
